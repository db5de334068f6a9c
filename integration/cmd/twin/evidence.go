//go:build unix

package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/testkit/evidence"
)

// keep saves the last history's requests and answers, and both brokers' logs and folders as they are now.
// It returns a line for the report.
func (t *twins) keep(seed uint64) string {
	dir, err := os.MkdirTemp("", fmt.Sprint("twin-seed-", seed, "-"))
	if err != nil {
		return fmt.Sprintf("seed %d is unexplained, and its evidence could not be kept: %v\n", seed, err)
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "trace.txt"), t.trace.Bytes(), 0o600),
		evidence.Copy(filepath.Join(dir, "ours"), t.ours.cluster.Dir),
		evidence.Copy(filepath.Join(dir, "kafka"), t.kafka.cluster.Dir),
	)
	if err != nil {
		log.Print("some evidence is missing: ", err)
	}
	return fmt.Sprintf("seed %d is unexplained; kept %s\n", seed, dir)
}

// fatal ends the program because the broker does not serve. Its folder stays.
func (s *side) fatal(err error) {
	log.Fatalf("%v\n%s\nkept %s", err, s.cluster.Node(1).LogTail(), s.cluster.Dir)
}
