package log

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
)

const (
	// runsFile names the latest runs of the broker that used a folder, one on each line, the newest last.
	runsFile = "minikafka-runs"
	// keptRuns allows for starts that ended before the controller heard of them.
	keptRuns = 16
)

// BeginRun notes a new run of the broker in every folder, and returns the earlier runs that all the folders remember.
// A folder that was put back from a copy is sound in itself, and only the runs that it has missed give it away.
//
// The note is not synced, and a failure to write it is ignored. A folder that forgets a run is merely taken for a copy.
func (f *Folders) BeginRun(run string) (remembered []string) {
	first := true
	for _, d := range f.all {
		data, err := disk.ReadFile(f.fs, filepath.Join(d.path, runsFile))
		runs := strings.Fields(string(data))
		switch {
		case err != nil: // The folder is new.
		case first:
			remembered, first = runs, false
		default:
			remembered = slices.DeleteFunc(remembered, func(run string) bool { return !slices.Contains(runs, run) })
		}
	}
	remembered = slices.Clip(remembered[max(0, len(remembered)-keptRuns):])
	text := strings.Join(append(remembered, run), "\n") + "\n"
	for _, d := range f.all {
		_ = disk.WriteFile(f.fs, filepath.Join(d.path, runsFile), []byte(text))
	}
	return remembered
}
