// Package home is the folder .minikafka, through which the commands of a project or a plain folder find its broker.
//
//	broker.lock    Locked by the broker's process for as long as it lives
//	serving.lock   Locked while it serves
//	broker.json    Its addresses, which count only while serving.lock is locked
//	stop           Asks it to stop
//	question.json  What up asks of it, for answer.json
//	up.lock        Locked by the up or down that is at work
//	*.log          The log of a broker that up started
//
// The system frees a lock when its process ends, however it ends. So a broker that was killed is seen to be down, and
// no process id, which another program may have by now, is ever trusted or signalled.
package home

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/project"
)

const (
	folderName  = ".minikafka"
	brokerLock  = "broker.lock"
	servingLock = "serving.lock"
	brokerFile  = "broker.json"
	stopFile    = "stop"
	upLock      = "up.lock"
	ignoreFile  = ".gitignore"
)

// commandInterval is how often a command looks for a change.
const commandInterval = 10 * time.Millisecond

// Home belongs to a project, or else to the working folder. Its own folder need not exist.
type Home struct {
	Root      string // The folder that holds .minikafka.
	IsProject bool
}

// Find returns the home of the working folder.
func Find() (Home, error) {
	file, err := project.Find(".")
	if err != nil {
		return Home{}, err
	}
	if file != "" {
		return Home{Root: filepath.Dir(file), IsProject: true}, nil
	}
	root, err := os.Getwd()
	return Home{Root: root}, err
}

// Path is that of a file of the home, or for "" of its folder.
func (h Home) Path(name string) string { return filepath.Join(h.Root, folderName, name) }

func (h Home) has(name string) bool {
	_, err := os.Stat(h.Path(name))
	return err == nil
}

// WasUp reports whether up has ever been run here.
func (h Home) WasUp() bool { return h.has(upLock) }

// HasOwnBroker reports whether the commands here mean one broker even while it is down.
func (h Home) HasOwnBroker() bool { return h.IsProject || h.WasUp() }

// create makes the folder, which only its owner can open, as it may hold a token.
func (h Home) create() error {
	if err := os.MkdirAll(h.Path(""), 0o700); err != nil {
		return err
	}
	return IgnoreInGit(h.Path(""))
}

// IgnoreInGit keeps all of a folder out of git, unless the folder has rules of its own.
func IgnoreInGit(dir string) error {
	path := filepath.Join(dir, ignoreFile)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return os.WriteFile(path, []byte("# Written by minikafka.\n*\n"), 0o644)
}

// Read decodes a JSON file of the home. The error for a missing one is fs.ErrNotExist.
func Read[T any](h Home, name string) (value T, _ error) {
	text, err := disk.ReadFile(disk.OS{}, h.Path(name))
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return value, fmt.Errorf("%s is damaged; remove it: %w", h.Path(name), err)
	}
	return value, nil
}

// Write replaces a JSON file of the home, so that a reader sees all of it or none.
func Write[T any](h Home, name string, value T) error { return write(disk.OS{}, h, name, value) }

func write[T any](files disk.OS, h Home, name string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return disk.ReplaceFile(files, h.Path(name), text)
}

func (h Home) remove(names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, disk.IgnoreMissing(os.Remove(h.Path(name))))
	}
	return err
}

// TakeTurn waits until no other up or down is at work here, and calls waiting first if one is.
func (h Home) TakeTurn(ctx context.Context, waiting func()) (done func(), _ error) {
	if err := h.create(); err != nil {
		return nil, err
	}
	lock := flock.New(h.Path(upLock))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, commandInterval)
	}
	return func() { _ = lock.Close() }, err // The end of the process frees it anyway.
}

// await looks at a condition until it holds.
func await(ctx context.Context, interval time.Duration, holds func() bool) error {
	for !holds() {
		if !clock.Sleep(ctx, interval) {
			return ctx.Err()
		}
	}
	return nil
}
