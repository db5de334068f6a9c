package console

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

// input is shared, so that one question does not swallow the answer to the next.
var input = bufio.NewReader(os.Stdin)

// Agrees tells the user a consequence, and asks whether to go on. No input is a no.
func Agrees(consequence string) bool {
	fmt.Fprintf(os.Stderr, "%s. Go on? [y/N] ", consequence)
	answer, _ := input.ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		fmt.Fprintln(os.Stderr)
		return false
	}
	return true
}
