package project

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
)

// keys are the top-level keys, each with the function that takes its value into the File.
func (f *File) keys() map[string]func(entry) error {
	return map[string]func(entry) error{
		"brokers":     into(&f.Brokers, func(e entry) (int, error) { return e.number(1, api.MaxBrokers) }),
		"fixtures":    into(&f.Fixtures, f.existingPath),
		"snapshot":    into(&f.Snapshot, f.existingPath),
		"partitioner": into(&f.Partitioner, partitioner),
		"trace":       into(&f.Trace, entry.boolean),
		"log-level":   into(&f.LogLevel, logLevel),
		"user":        into(&f.Users, users),
		"tls":         into(&f.TLS, entry.boolean),

		"chaos":           into(&f.Chaos, chaosSeed),
		"chaos-kinds":     into(&f.ChaosKinds, func(e entry) ([]string, error) { return someOf(e, "kind", chaos.Kinds()) }),
		"chaos-intensity": into(&f.ChaosIntensity, chaosIntensity),
		"chaos-faults":    into(&f.ChaosFaults, chaosFaults),
		"audit":           into(&f.Audit, entry.boolean),
		"waive":           into(&f.Waive, func(e entry) ([]string, error) { return someOf(e, "code", audit.Codes()) }),

		"port":            into(&f.port, port),
		"ephemeral":       into(&f.Ephemeral, entry.boolean),
		"data":            f.takeData,
		"http":            f.takeHTTP,
		"schema-registry": f.takeRegistry,
		"kafka-version":   f.takeRelease,
		"config":          into(&f.properties, f.readProperties),
		"override":        f.takeOverrides,
		"topic":           f.takeTopicFlags,

		"settings": f.takeSetting,
		"topics":   f.takeTopic,
	}
}

// Keys lists the top-level keys.
func Keys() []string { return slices.Sorted(maps.Keys(new(File).keys())) }

func (f *File) take(e entry) error {
	name := e.path[0]
	take := f.keys()[name]
	switch {
	case take != nil && (len(e.path) == 1 || name == "settings" || name == "topics"):
		return take(e)
	case take != nil:
		return fmt.Errorf("%s takes a value, and no keys of its own", name)
	case config.CheckKey(strings.Join(e.path, ".")) == nil:
		return errors.New("a key of server.properties belongs under [settings]")
	default:
		return unknownKey(name, Keys())
	}
}

func unknownKey(name string, known []string) error {
	distance := func(key string) int {
		return levenshtein.ComputeDistance(strings.ToLower(printable(name)), key)
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown key; the nearest is %s", nearest)
}

// checkNotMisplaced is for a key that its table does not know. In TOML, a table runs on until the next one.
func checkNotMisplaced(name string) error {
	if slices.Contains(Keys(), name) {
		return fmt.Errorf("%s belongs at the top of the file, above the first [table]", name)
	}
	return nil
}

func into[T any](field *T, read func(entry) (T, error)) func(entry) error {
	return func(e entry) (err error) {
		*field, err = read(e)
		return err
	}
}

func (f *File) existingPath(e entry) (string, error) {
	path, err := e.text()
	if err != nil {
		return "", err
	}
	path = f.resolve(path)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s: %w", printable(path), errors.Unwrap(err))
	}
	return path, nil
}

func port(e entry) (*int, error) {
	n, err := e.number(0, math.MaxUint16)
	return &n, err
}

func partitioner(e entry) (string, error) {
	return choice(e, "partitioner", []string{"murmur2", "crc32", "fnv1a"})
}

func logLevel(e entry) (string, error) {
	name, err := e.text()
	if err != nil {
		return "", err
	}
	_, err = logging.ParseLevel(name)
	return name, err
}

func users(e entry) (map[string]string, error) {
	texts, err := e.texts()
	if err != nil {
		return nil, err
	}
	passwords := map[string]string{}
	for _, text := range texts {
		name, password, _ := strings.Cut(text, ":")
		if name == "" || password == "" {
			return nil, errors.New(`expected NAME:PASSWORD, as in ["alice:secret"]`)
		}
		passwords[name] = password
	}
	return passwords, nil
}

func chaosSeed(e entry) (string, error) {
	seed := fmt.Sprint(e.value)
	if _, err := strconv.ParseInt(seed, 10, 64); err != nil && seed != "random" {
		return "", errors.New(`expected a whole number, or "random"`)
	}
	return seed, nil
}

func chaosIntensity(e entry) (string, error) {
	return choice(e, "intensity", []chaos.Intensity{chaos.Low, chaos.Medium, chaos.High})
}

func chaosFaults(e entry) ([]string, error) {
	texts, err := e.texts()
	if err != nil {
		return nil, err
	}
	_, err = chaos.ParsePins(texts)
	return texts, err
}

// ChaosOptions are nil if the file asks for no chaos.
func (f *File) ChaosOptions() *api.ChaosOptions {
	if f.Chaos == "" && len(f.ChaosFaults) == 0 {
		return nil
	}
	o := &api.ChaosOptions{Kinds: f.ChaosKinds, Intensity: f.ChaosIntensity, Faults: f.ChaosFaults}
	if seed, err := strconv.ParseInt(f.Chaos, 10, 64); err == nil {
		o.Seed = &seed
	}
	return o
}
