// Package handoff connects `minikafka run` with the clusters that its command starts for itself, as the test packages
// do. The run leaves its options in a folder, which the environment names, and each cluster leaves its results there.
// Every result is a file of its own, so parallel workers need no lock.
package handoff

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/minikafka/minikafka/api"
)

// Variable names the folder.
const Variable = "MINIKAFKA_RUN"

const (
	optionsFile  = "options.json"
	resultSuffix = ".result"
)

// Options are those of the run's command line.
type Options struct {
	Brokers     int
	Settings    map[string]string
	Topics      []api.Topic
	Snapshot    string // Absolute, as is the next.
	Fixtures    string
	Partitioner string
	Trace       bool
	Users       map[string]string
	TLS         bool
	Chaos       *api.ChaosOptions
	Audit       bool
	Waive       []string
	NoProject   bool

	// Flags spell all of that but the chaos, with no secret in them.
	Flags []string
}

// Result is what came of one test, or of what a cluster did outside its tests.
type Result struct {
	Test     string
	Failed   bool
	Findings []api.Finding
	Chaos    *api.Chaos // Nil if it was off.
}

// Run is the folder of one run.
type Run struct {
	Options
	Dir string
}

// Create makes a folder that only this user can read. The caller removes it.
func Create(o Options) (*Run, error) {
	dir, err := os.MkdirTemp("", "minikafka-run-")
	if err != nil {
		return nil, err
	}
	run := &Run{Dir: dir}
	if err := run.Offer(o); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return run, nil
}

// Offer replaces the options, for the clusters that start from now on.
func (r *Run) Offer(o Options) error {
	r.Options = o
	return writeJSON(filepath.Join(r.Dir, optionsFile), o)
}

// Open reads the folder of a run that is going on.
func Open(dir string) (*Run, error) {
	run := &Run{Dir: dir}
	if err := readJSON(filepath.Join(dir, optionsFile), &run.Options); err != nil {
		return nil, fmt.Errorf("%s names a run that has ended, or that is out of reach; unset it: %w", Variable, err)
	}
	return run, nil
}

// Report leaves a result. It does nothing on a nil Run, or once the run has ended.
func (r *Run) Report(result Result) error {
	if r == nil {
		return nil
	}
	path := filepath.Join(r.Dir, fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()))
	err := writeJSON(path, result)
	if err == nil {
		err = os.Rename(path, path+resultSuffix) // A cluster may be killed as it writes.
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Results come in the order in which they were left.
func (r *Run) Results() (results []Result, _ error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != resultSuffix {
			continue
		}
		var result Result
		if err := readJSON(filepath.Join(r.Dir, entry.Name()), &result); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func writeJSON[T Options | Result](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func readJSON[T Options | Result](path string, value *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}
