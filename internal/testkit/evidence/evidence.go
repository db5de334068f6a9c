// Package evidence keeps what a failed test leaves behind, since a failure that depends on timing may not come again.
// All of it lies in the system's temporary folder, and the test's log names it in a line with "kept PATH".
package evidence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var unusable = regexp.MustCompile(`[^a-zA-Z0-9]+`)

// Wanted reports whether a test's files are to be kept: it has failed, or KEEP is set.
func Wanted(t testing.TB) bool { return t.Failed() || os.Getenv("KEEP") != "" }

// Dir is like t.TempDir, except that the folder stays if it is Wanted when the test ends.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", unusable.ReplaceAllString(t.Name(), "-")+"-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if Wanted(t) {
			t.Log("kept", dir)
		} else if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Log opens a file for appending until the test ends.
func Log(t testing.TB, path string) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// Copy copies the folder of a broker that may still run. Unlike os.CopyFS, it goes on if a file is deleted meanwhile.
func Copy(to, from string) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = copyEntry(filepath.Join(to, name), source, name, entry)
		}
		if errors.Is(err, fs.ErrNotExist) && name != "." {
			return nil
		}
		return err
	})
}

func copyEntry(to string, source fs.FS, name string, entry fs.DirEntry) error {
	if entry.IsDir() {
		return os.MkdirAll(to, 0o700)
	}
	if info, err := entry.Info(); err == nil && info.Size() == 0 { // Windows lets nobody read a lock file.
		return os.WriteFile(to, nil, 0o600)
	}
	data, err := fs.ReadFile(source, name)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
