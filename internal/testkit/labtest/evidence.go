package labtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/evidence"
	"github.com/minikafka/minikafka/lab"
)

// saveTimeout bounds the questions to a cluster, which may have failed its test by hanging.
const saveTimeout = 10 * time.Second

// SaveEvidence writes a running cluster's trace, status and data folders to a folder from evidence.Dir, if that is to
// be kept. The trace has only refusals unless the cluster has the option Trace.
func SaveEvidence(t testing.TB, c *lab.Cluster, dir string) {
	t.Helper()
	if !evidence.Wanted(t) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	trace, err := c.Trace(ctx, lab.TraceFilter{})
	if err == nil {
		err = writeLines(filepath.Join(dir, "trace.jsonl"), trace.Requests...)
	}
	err = errors.Join(err, writeLines(filepath.Join(dir, "status.json"), c.Status(ctx)))
	for i, folder := range c.Dirs() {
		err = errors.Join(err, evidence.Copy(filepath.Join(dir, fmt.Sprint("folder-", i+1)), folder))
	}
	if err != nil {
		t.Log("some evidence is missing:", err)
	}
}

// writeLines writes each value as one line of JSON.
func writeLines[T any](path string, values ...T) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return os.WriteFile(path, lines.Bytes(), 0o600)
}
