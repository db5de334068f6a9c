package simulation

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
)

// saveEvidence writes the log, what the clients saw and the fake disks to a real folder. The nodes must have ended.
func (w *world) saveEvidence() {
	dir := evidence.Dir(w.t)
	err := os.WriteFile(filepath.Join(dir, "brokers.log"), w.log.Bytes(), 0o600)
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "history.txt"), []byte(w.history.describe()), 0o600))
	for id, m := range w.machines {
		err = errors.Join(err, writeOut(m.disk.Disk, "/", filepath.Join(dir, fmt.Sprint("node-", id))))
	}
	if err != nil {
		w.t.Log("some evidence is missing:", err)
	}
}

// writeOut copies a folder of a fake disk to the real one.
func writeOut(fake disk.FS, from, to string) error {
	entries, err := fake.ReadDir(from)
	err = errors.Join(err, os.MkdirAll(to, 0o700))
	for _, e := range entries {
		source, target := filepath.Join(from, e.Name), filepath.Join(to, e.Name)
		if e.IsDir {
			err = errors.Join(err, writeOut(fake, source, target))
			continue
		}
		data, readErr := disk.ReadFile(fake, source)
		err = errors.Join(err, readErr, os.WriteFile(target, data, 0o600))
	}
	return err
}

// describe lists what the clients saw, each kind in the order in which they saw it.
func (h *history) describe() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var text strings.Builder
	list(&text, "acknowledged", h.acknowledged)
	list(&text, "read", h.read)
	list(&text, "read committed", h.readCommitted)
	list(&text, "transaction", h.transactions)
	list(&text, "change to the table", h.tableChanges)
	list(&text, "held by a member of the share group", h.holds)
	fmt.Fprintf(&text, "positions %+v\nlast acknowledged commit %d\n", h.positions, h.lastCommit)
	return text.String()
}

func list[T any](text *strings.Builder, what string, items []T) {
	for _, item := range items {
		fmt.Fprintf(text, "%s %+v\n", what, item)
	}
}
