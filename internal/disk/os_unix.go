//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const errDiskFull, errQuota = unix.ENOSPC, unix.EDQUOT

// openFile avoids os.OpenFile, which spends five more system calls on learning that a file cannot be polled.
func openFile(name string, create bool) (*os.File, error) {
	flags := unix.O_RDWR | unix.O_CLOEXEC
	if create {
		flags |= unix.O_CREAT | unix.O_TRUNC
	}
	for {
		fd, err := unix.Open(name, flags, fileMode)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
	}
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func space(dir string) (Space, error) {
	var s unix.Statfs_t
	if err := unix.Statfs(dir, &s); err != nil {
		return Space{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	blockBytes := uint64(s.Bsize)
	return Space{TotalBytes: int64(s.Blocks * blockBytes), FreeBytes: int64(s.Bavail * blockBytes)}, nil
}
