package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// endingTest is a test that can fail and end without taking the real one along.
type endingTest struct {
	testing.TB
	failed bool
	log    string
	end    func()
}

func (e *endingTest) Failed() bool       { return e.failed }
func (e *endingTest) Log(args ...any)    { e.log += fmt.Sprintln(args...) }
func (e *endingTest) Cleanup(end func()) { e.end = end }

func TestOnlyAFailedTestKeepsItsFolderAndNamesIt(t *testing.T) {
	t.Setenv("KEEP", "")
	for _, failed := range []bool{false, true} {
		test := &endingTest{TB: t, failed: failed}
		dir := Dir(test)
		test.end()
		stayed := os.Remove(dir) == nil
		named := test.log == "kept "+dir+"\n"
		if stayed != failed || named != failed {
			t.Errorf("failed: %v, but the folder stayed: %v, and the log is %q", failed, stayed, test.log)
		}
	}
}

func TestCopyTakesNestedFilesAndWantsItsFolder(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	segment := filepath.Join("orders-0", "0.log")
	if err := os.Mkdir(filepath.Join(from, "orders-0"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(from, segment), []byte("records"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Copy(to, from); err != nil {
		t.Fatal(err)
	}
	if data, err := os.ReadFile(filepath.Join(to, segment)); string(data) != "records" {
		t.Errorf("the copy holds %q (%v)", data, err)
	}
	if Copy(to, filepath.Join(from, "missing")) == nil {
		t.Error("a missing folder was copied without an error")
	}
}
