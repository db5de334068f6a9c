package home

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"
)

// How often a broker looks at its home unprompted.
const (
	// watchedInterval is for what the system does not report, such as the move of a folder above the home.
	watchedInterval = 5 * time.Second
	// unwatchedInterval is for when the system has no watches left.
	unwatchedInterval = 100 * time.Millisecond
)

// awaitChange is await for a broker, which waits for as long as it runs and should sleep meanwhile. It looks at the
// condition when a file of the home changes.
func (h Home) awaitChange(ctx context.Context, holds func() bool) error {
	watcher, err := h.watch()
	if err != nil {
		return await(ctx, unwatchedInterval, holds)
	}
	defer watcher.Close()
	unprompted := time.NewTicker(watchedInterval)
	defer unprompted.Stop()
	for !holds() {
		select {
		case <-watcher.Events:
		case <-watcher.Errors: // Events were lost.
		case <-unprompted.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (h Home) watch() (*fsnotify.Watcher, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := watcher.Add(h.Path("")); err != nil {
		_ = watcher.Close() // It watches nothing.
		return nil, err
	}
	return watcher, nil
}
