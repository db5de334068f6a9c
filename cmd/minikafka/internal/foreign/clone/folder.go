package clone

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/minikafka/minikafka/internal/project"
)

const fixturesName = "fixtures"

// checkFree lets the folder hold anything but the parts of another project.
func checkFree(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%q is a file; name a folder for the project", dir)
	}
	for _, name := range []string{project.FileName, fixturesName, "minikafka-data"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%q exists, and clone overwrites nothing; choose another folder", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// folder gathers the files in a hidden draft, and moves them into place when all are there.
type folder struct {
	dir, draft  string
	made        []string // The folders that did not exist, innermost first.
	hasFixtures atomic.Bool
}

func newFolder(dir string) (_ *folder, err error) {
	f := &folder{dir: dir}
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			f.made = append(f.made, path)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if f.draft, err = os.MkdirTemp(dir, ".minikafka-clone-"); err != nil {
		return nil, err
	}
	// A process that is killed leaves the draft, whose records must not get into a commit.
	err = os.WriteFile(filepath.Join(f.draft, ".gitignore"), []byte("*\n"), 0o666)
	if err := cmp.Or(err, os.Mkdir(filepath.Join(f.draft, fixturesName), 0o777)); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func createNew(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// fixture creates a file among the fixtures.
func (f *folder) fixture(name string) (*os.File, error) {
	f.hasFixtures.Store(true)
	return createNew(filepath.Join(f.draft, fixturesName, name))
}

// finish makes sure that a start would accept the project's file.
func (f *folder) finish(text []byte) error {
	drafted := filepath.Join(f.draft, project.FileName)
	if err := os.WriteFile(drafted, text, 0o666); err != nil {
		return err
	}
	if _, err := project.Load(f.draft); err != nil {
		return fmt.Errorf("the copy would not start, so leave topics out with --topic: %w", err)
	}
	if err := checkFree(f.dir); err != nil { // Much time may have passed.
		return err
	}
	if f.hasFixtures.Load() {
		if err := os.Rename(filepath.Join(f.draft, fixturesName), filepath.Join(f.dir, fixturesName)); err != nil {
			return err
		}
	}
	return os.Rename(drafted, filepath.Join(f.dir, project.FileName))
}

func (f *folder) close() {
	_ = os.RemoveAll(f.draft) // What stays is hidden, and harms nothing.
	for _, path := range f.made {
		_ = os.Remove(path) // It fails unless the folder is empty.
	}
}

// fileNames gives each topic the name of its fixture. A character is escaped, as %2E, where the file would be hidden,
// would be a device on Windows, or would be another topic's on a disk that ignores case.
func fileNames(topics []*topic) map[string]string {
	spellings := map[string]int{}
	for _, t := range topics {
		spellings[strings.ToLower(t.Name)]++
	}
	device := regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	names := map[string]string{}
	for _, t := range topics {
		lower := strings.ToLower(t.Name)
		var name strings.Builder
		for i, c := range t.Name {
			if i == 0 && (c == '.' || device.MatchString(lower)) || spellings[lower] > 1 && unicode.IsUpper(c) {
				fmt.Fprintf(&name, "%%%02X", c)
			} else {
				name.WriteRune(c)
			}
		}
		names[t.Name] = name.String() + ".jsonl"
	}
	return names
}
