package nodes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/text/encoding/charmap"
)

// checkNotMisnamed stops a start that would pass over the data of a folder. Apache Kafka and earlier releases read
// server.properties as ISO-8859-1, and so gave a garbled name to a folder whose name is not ASCII.
func checkNotMisnamed(dirs ...string) error {
	for _, dir := range dirs {
		garbled, _ := charmap.ISO8859_1.NewDecoder().String(dir) // Every byte is a character there.
		entries, err := os.ReadDir(dir)
		if garbled == dir || len(entries) > 0 {
			continue
		}
		makeRoom := "rmdir " + shellescape.Quote(dir)
		if err != nil {
			makeRoom = "mkdir -p " + shellescape.Quote(filepath.Dir(dir))
		}
		for _, old := range []string{garbled, strings.TrimSpace(garbled)} { // Some bytes passed for spaces.
			if data, _ := os.ReadDir(old); len(data) > 0 {
				return fmt.Errorf("the data of %s is in a folder that got its name when server.properties was read as "+
					"ISO-8859-1; rename it with: %s && mv %s", dir, makeRoom, shellescape.QuoteCommand([]string{old, dir}))
			}
		}
	}
	return nil
}
