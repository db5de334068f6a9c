package disk

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/windows"
)

const errDiskFull, errQuota = windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL

// openFile asks for FILE_SHARE_DELETE, which os.OpenFile does not. Without it, retention could not rename a segment
// that a fetch is still reading.
func openFile(name string, create bool) (*os.File, error) {
	path, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	var disposition uint32 = windows.OPEN_EXISTING
	if create {
		disposition = windows.CREATE_ALWAYS
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(path, windows.GENERIC_READ|windows.GENERIC_WRITE, share, nil, disposition,
		windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(handle), name), nil
}

// syncDir does nothing: Windows cannot sync a folder, and NTFS journals its changes.
func syncDir(string) error { return nil }

func space(dir string) (Space, error) {
	var free, total uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, &total, nil)
	}
	if err != nil {
		return Space{}, &fs.PathError{Op: "measure", Path: dir, Err: err}
	}
	return Space{TotalBytes: int64(total), FreeBytes: int64(free)}, nil
}

// MaxDescriptors is how many files and sockets the process may have open. Windows sets no limit that matters.
func MaxDescriptors() int { return math.MaxInt32 }

// IsLocked reports whether a broker holds a lock file, and does not create or change it.
func IsLocked(name string) bool {
	lock := flock.New(name, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// removeAll is os.RemoveAll by the older calls of Windows. Package os uses FileDispositionInformationEx, which Wine 8
// answers with "not implemented", and Wine is where this build is tested.
func removeAll(name string) error {
	info, err := os.Lstat(name)
	if err == nil && info.IsDir() { // A junction is not one, so it is not followed.
		var entries []os.DirEntry
		entries, err = os.ReadDir(name)
		for _, e := range entries {
			err = errors.Join(err, removeAll(filepath.Join(name, e.Name())))
		}
	}
	if err == nil {
		err = os.Remove(name)
	}
	return IgnoreMissing(err)
}
