package config

import "strings"

// ReadClientProperties reads the file that Kafka's tools take as --command-config. The last value of a key counts,
// and config providers fill in their references. No key is checked, since each client has keys of its own.
func ReadClientProperties(path string, environ []string) (map[string]string, error) {
	settings, err := ReadProperties(path)
	if err != nil {
		return nil, err
	}
	file := &Static{settings: map[string]Setting{}, environ: parseEnviron(environ)}
	for _, s := range settings {
		s.Value = strings.TrimSpace(s.Value)
		file.settings[s.Key] = s
	}
	if err := file.resolveReferences(); err != nil {
		return nil, err
	}
	values := map[string]string{}
	for name, s := range file.settings {
		values[name] = s.Value
	}
	return values, nil
}
