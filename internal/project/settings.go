package project

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/config"
)

const (
	httpKey     = "minikafka.http.listener"
	tokenKey    = "minikafka.http.token"
	registryKey = "minikafka.schema.registry.listener"
	anyPort     = "127.0.0.1:0"
)

// Config loads a node's settings with those of the file as the weakest source. The data is kept beside the file,
// unless a source names a folder.
func (f *File) Config(sources config.Sources) (*config.Static, error) {
	static, err := f.load(sources)
	if err != nil || f.port == nil || static.Origin("listeners") != "" && !f.gave(static, "listeners") {
		return static, err
	}
	return static.WithPort(*f.port)
}

// ConfigOnFreePorts is Config for a cluster that must be able to run beside the project's own, as a test's does.
// It takes none of the file's addresses, nor the token that guards them.
func (f *File) ConfigOnFreePorts(sources config.Sources) (*config.Static, error) {
	static, err := f.load(sources)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for key, value := range map[string]string{httpKey: anyPort, registryKey: anyPort, tokenKey: ""} {
		if f.gave(static, key) {
			values[key] = value
		}
	}
	if static, err = static.With(FileName, values); err != nil {
		return nil, err
	}
	if f.gave(static, "listeners") || f.gave(static, "advertised.listeners") {
		return static.OnFreePorts(FileName)
	}
	return static, nil
}

func (f *File) load(sources config.Sources) (*config.Static, error) {
	if f.Path == "" {
		return config.Load(sources)
	}
	sources.Base = []config.Setting{f.setting("log.dir", "minikafka-data", FileName)} // The weaker of the two keys.
	if sources.File == "" {
		sources.Base = append(sources.Base, f.properties...)
	}
	sources.Base = append(sources.Base, f.settings...)
	return config.Load(sources)
}

// gave reports whether the value in force comes from this file.
func (f *File) gave(static *config.Static, key string) bool {
	return slices.ContainsFunc(slices.Concat(f.properties, f.settings), func(s config.Setting) bool {
		return s.Key == key && s.Origin == static.Origin(key)
	})
}

// setting resolves the value, if the key takes a path.
func (f *File) setting(key, value, origin string) config.Setting {
	switch {
	case value == "", strings.HasPrefix(value, "${"): // A config provider will give it.
	case strings.HasSuffix(key, "store.location"):
		value = f.resolve(value)
	case key == "log.dirs", key == "log.dir", key == "metadata.log.dir":
		dirs := strings.Split(value, ",")
		for i, dir := range dirs {
			dirs[i] = f.resolve(strings.TrimSpace(dir))
			if strings.Contains(filepath.Dir(f.Path), ",") { // It would split the list.
				dirs[i] = fromHere(dirs[i])
			}
		}
		value = strings.Join(dirs, ",")
	}
	return config.Setting{Key: key, Value: value, Origin: origin}
}

func (f *File) set(e entry, key, value string) {
	f.settings = append(f.settings, f.setting(key, value, e.origin))
}

// takeSetting takes an entry of [settings]. A key without quotes is nested tables to TOML, and is joined again.
func (f *File) takeSetting(e entry) error {
	if e.isTable() {
		return nil
	}
	if len(e.path) == 1 {
		return errors.New("expected a table, as in [settings]")
	}
	key := strings.Join(e.path[1:], ".")
	if err := config.CheckKey(key); err != nil {
		return cmp.Or(checkNotMisplaced(key), err)
	}
	if key == config.ReleaseKey {
		return f.takeRelease(e)
	}
	value, err := e.setting()
	f.set(e, key, value)
	return err
}

// takeRelease leaves it to the setting's own rule to refuse a release that is not known.
func (f *File) takeRelease(e entry) error {
	value, err := e.setting()
	f.set(e, config.ReleaseKey, cmp.Or(e.digits, value))
	return err
}

func (f *File) takeOverrides(e entry) error {
	texts, err := e.texts()
	if err != nil {
		return err
	}
	for _, text := range texts {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New(`expected KEY=VALUE, as in ["num.partitions=3"]`)
		}
		key = strings.TrimSpace(key)
		if err := config.CheckKey(key); err != nil {
			return err
		}
		f.set(e, key, value)
	}
	return nil
}

func (f *File) readProperties(e entry) ([]config.Setting, error) {
	path, err := f.existingPath(e)
	if err != nil {
		return nil, err
	}
	settings, err := config.ReadProperties(path)
	for i, s := range settings {
		settings[i] = f.setting(s.Key, s.Value, s.Origin)
	}
	return settings, err
}

func (f *File) takeData(e entry) error {
	dir, err := e.text()
	f.set(e, "log.dirs", dir)
	return err
}

func (f *File) takeHTTP(e entry) error {
	address, ok := e.value.(string)
	if !ok {
		return errors.New(`expected an address in quotes, as in "127.0.0.1:8192", or "off"`)
	}
	f.set(e, httpKey, address)
	return nil
}

func (f *File) takeRegistry(e entry) error {
	const enableKey = "minikafka.schema.registry.enable"
	if address, ok := e.value.(string); ok {
		f.set(e, enableKey, "true")
		f.set(e, registryKey, address)
		return nil
	}
	if _, err := e.boolean(); err != nil {
		return errors.New(`expected true, false, or an address in quotes, as in "127.0.0.1:8181"`)
	}
	on, err := e.setting()
	f.set(e, enableKey, on)
	return err
}
