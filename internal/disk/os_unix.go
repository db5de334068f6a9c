//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"math"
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
	return spaceOf(&s), nil
}

func spaceOf(s *unix.Statfs_t) Space {
	return Space{TotalBytes: int64(s.Blocks * blockBytes(s)), FreeBytes: int64(s.Bavail * blockBytes(s))}
}

// MaxDescriptors is how many files and sockets the process may have open: ulimit -n.
func MaxDescriptors() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// IsLocked reports whether a broker holds a lock file, and does not create or change it. minikafka locks with flock,
// and Java with fcntl.
func IsLocked(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK ||
		errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func removeAll(name string) error { return os.RemoveAll(name) }
