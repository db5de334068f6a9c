package disk

import (
	"path/filepath"
	"strings"
)

// PathInURL turns the path of a file: URL into one that the system opens. On Windows, /C:/keys stands for C:/keys.
func PathInURL(path string) string {
	if rest := strings.TrimLeft(path, "/"); filepath.VolumeName(rest) != "" {
		return rest
	}
	return path
}
