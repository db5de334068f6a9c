package schema

import (
	"fmt"
	"strconv"
	"strings"
)

// CheckRounding refuses a whole number, such as an id, that a float of 32 or 64 bits would change. Other text passes.
func CheckRounding(text string, bits int) error {
	if isWhole := strings.Trim(text, "-0123456789") == ""; !isWhole {
		return nil
	}
	near, err := strconv.ParseFloat(text, bits)
	isNumber := err == nil
	shortest, exact := strconv.FormatFloat(near, 'f', -1, bits), strconv.FormatFloat(near, 'f', 0, 64)
	if !isNumber || text == shortest || text == exact {
		return nil
	}
	kind := "double"
	if bits == 32 {
		kind = "float"
	}
	return fmt.Errorf("a %s would round %.60s to %s; write that, or add .0 to allow it", kind, text, exact)
}
