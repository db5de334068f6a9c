// Package project reads minikafka.toml, the file in which a project describes its cluster.
//
//   - A top-level key is a flag's name, and means what the flag means. Whoever starts the cluster lets its own options
//     win over the file's.
//   - A File holds no path that is still relative to the file.
//   - Each error names the file and the line.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
)

// FileName is the name of a project's file.
const FileName = "minikafka.toml"

// maxProblems is how many of a file's mistakes one error lists.
const maxProblems = 10

// File is what a minikafka.toml says. The zero value says nothing, and stands for no file.
type File struct {
	Path string // Absolute.

	Brokers     int
	Fixtures    string
	Snapshot    string
	Partitioner string
	Trace       bool
	LogLevel    string
	Users       map[string]string // Passwords by name.
	TLS         bool

	Chaos          string // A whole number, "random", or empty for none.
	ChaosKinds     []string
	ChaosIntensity string
	ChaosFaults    []string
	Audit          bool
	Waive          []string

	Ephemeral bool

	port       *int
	topics     []topic
	properties []config.Setting // From the server.properties that the key config names.
	settings   []config.Setting // From [settings], and from the keys that stand for a setting, such as data.
}

// topic is a declared topic, with the place that gives its replicas.
type topic struct {
	api.Topic
	origin string
}

// Find returns the absolute path of the nearest file in a folder or above it, or "" if there is none.
func Find(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for dir = withoutLinks(dir); ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, FileName)
		_, err := os.Lstat(path) // A broken link is found, and then fails to open.
		if err == nil {
			return path, nil
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return "", fmt.Errorf("looking for %s: %w", FileName, err)
		}
		if filepath.Dir(dir) == dir {
			return "", nil
		}
	}
}

// withoutLinks gives a folder one name, however it was reached.
func withoutLinks(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// Load reads the file that Find finds. Where there is none, it returns the zero File.
func Load(dir string) (*File, error) {
	path, err := Find(dir)
	if err != nil || path == "" {
		return &File{}, err
	}
	entries, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	var problems []error
	for _, e := range entries {
		if err := f.take(e); err != nil {
			problems = append(problems, e.blame(err))
		}
	}
	if len(problems) > maxProblems {
		problems = append(problems[:maxProblems], fmt.Errorf("and %d more", len(problems)-maxProblems))
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return f, nil
}

// Topics returns the given topics, and those of the file that have other names.
//
// Brokers is the size of the cluster, or 0 if that is not known yet. If an option has made it smaller than the file's,
// the file's topics get no more replicas than it can hold.
func (f *File) Topics(given []api.Topic, brokers int) ([]api.Topic, error) {
	topics := slices.Clone(given)
	for _, t := range f.topics {
		if slices.ContainsFunc(given, func(g api.Topic) bool { return g.Name == t.Name }) {
			continue
		}
		if replicas := int(t.ReplicationFactor); brokers > 0 && replicas > brokers {
			if replicas > f.Brokers {
				return nil, fmt.Errorf("%s: the topic %s has %d replicas, and each needs a broker; write brokers = %[3]d "+
					"at the top of the file", t.origin, t.Name, replicas)
			}
			t.ReplicationFactor = int16(brokers)
		}
		topics = append(topics, t.Topic)
	}
	return topics, nil
}

// resolve makes a path of the file absolute.
func (f *File) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

// fromHere spells an absolute path as it is reached from the working folder.
func fromHere(path string) string {
	here, err := os.Getwd()
	if err != nil {
		return path
	}
	relative, err := filepath.Rel(withoutLinks(here), path)
	if err != nil {
		return path
	}
	return relative
}
