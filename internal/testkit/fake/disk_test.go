package fake

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/minikafka/minikafka/internal/disk"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, fsys disk.FS, name, want string) {
	t.Helper()
	data, err := disk.ReadFile(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte("missing")
	}
	if string(data) != want {
		t.Errorf("%s holds %q (%v), want %q", name, data, err, want)
	}
}

func TestTheFakeAndTheRealFilesystemKeepOneContract(t *testing.T) {
	for _, fsys := range []disk.FS{disk.OS{}, NewDisk()} {
		dir := filepath.Join(t.TempDir(), "data")
		a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
		must(t, fsys.MkdirAll(filepath.Join(dir, "sub")), disk.WriteFile(fsys, a, []byte("old")), disk.WriteFile(fsys, b, nil))
		open, err := fsys.Open(a)
		must(t, err, fsys.Remove(a), disk.ReplaceFile(fsys, b, []byte("new")), fsys.SyncDir(dir))
		wantContent(t, fsys, a, "missing")
		wantContent(t, fsys, b, "new")
		data := make([]byte, 2)
		if _, err := open.ReadAt(data, 1); err != nil || string(data) != "ld" {
			t.Errorf("%T: a removed file that is open reads %q, %v", fsys, data, err)
		}
		must(t, open.Close())
		if entries, _ := fsys.ReadDir(dir); !slices.Equal(entries, []disk.Entry{{Name: "b"}, {Name: "sub", IsDir: true}}) {
			t.Errorf("%T lists %v", fsys, entries)
		}
		lock, err := fsys.Lock(a)
		must(t, err)
		if _, err := fsys.Lock(a); !errors.Is(err, disk.ErrLocked) {
			t.Errorf("%T: a second lock got %v", fsys, err)
		}
		must(t, lock.Close())
		if space, err := fsys.Space(dir); err != nil || space.FreeBytes <= 0 || space.FreeBytes > space.TotalBytes {
			t.Errorf("%T: space is %+v, %v", fsys, space, err)
		}
	}
}

func TestACrashKeepsThePageCacheAndALossOfPowerDoesNot(t *testing.T) {
	m := NewDisk()
	must(t, disk.ReplaceFile(m, "/synced", []byte("1")), disk.WriteFile(m, "/named", []byte("1")), m.SyncDir("/"))
	must(t, disk.ReplaceFile(m, "/unnamed", []byte("1")), m.Remove("/synced"))
	open, err := m.Open("/named")
	must(t, err)
	m.Crash()
	if _, err := open.WriteAt([]byte("2"), 0); err == nil {
		t.Error("a handle outlived its process")
	}
	wantContent(t, m, "/named", "1")
	m.LosePower()
	wantContent(t, m, "/synced", "1")
	wantContent(t, m, "/named", "")
	wantContent(t, m, "/unnamed", "missing")
}

func TestAWriteThatFailsIsLeftHalfDone(t *testing.T) {
	m := NewDisk()
	m.FailAt(2)
	if err := disk.WriteFile(m, "/a", []byte("1234")); !errors.Is(err, ErrInjected) {
		t.Errorf("got %v", err)
	}
	wantContent(t, m, "/a", "12")
	m.SetCapacity(5)
	if err := disk.WriteFile(m, "/b", []byte("1234")); !disk.IsFull(err) {
		t.Errorf("got %v", err)
	}
	wantContent(t, m, "/b", "123")
}

func TestWindowsKeepsOpenFilesInPlace(t *testing.T) {
	m := NewDisk()
	m.ActLikeWindows()
	must(t, m.MkdirAll("/d"))
	open, err := m.Create("/d/a")
	must(t, err)
	if m.Remove("/d/a") == nil || m.Rename("/d", "/e") == nil {
		t.Error("an open file was moved")
	}
	must(t, open.Close(), m.Rename("/d", "/e"))
}

func TestAFileIsReplacedAlikeWithAndWithoutSyncs(t *testing.T) {
	for _, fsys := range []disk.OS{{}, {SkipSyncs: true}} {
		dir := t.TempDir()
		name := filepath.Join(dir, "file")
		for _, text := range []string{"the first", "second"} {
			if err := disk.ReplaceFile(fsys, name, []byte(text)); err != nil {
				t.Fatal(err)
			}
			got, _ := disk.ReadFile(fsys, name)
			if entries, _ := fsys.ReadDir(dir); string(got) != text || len(entries) != 1 {
				t.Errorf("%+v: read %q among %v, want %q alone", fsys, got, entries, text)
			}
		}
	}
}
