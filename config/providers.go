package config

// Config providers (KIP-421) put the text of a file or a variable in place of ${PROVIDER:[PATH:]KEY}.

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/textfile"
)

const (
	providersKey    = "config.providers"
	providerPackage = "org.apache.kafka.common.config.provider."
)

// provider finds the text for a reference. Its errors never hold that text.
type provider func(path, key string) (string, error)

// providerKey defines config.providers.NAME.class and config.providers.NAME.param.*.
func providerKey(name string) *definition {
	if !strings.HasPrefix(name, providersKey+".") {
		return nil
	}
	for _, suffix := range []string{".class", ".param.allowed.paths", ".param.allowlist.pattern"} {
		if strings.HasSuffix(name, suffix) {
			return &definition{key: key{name: name, kind: TypeString, byDefault: null}, synonyms: []string{name}}
		}
	}
	return nil
}

func (s *Static) providers() (map[string]provider, error) {
	providers := map[string]provider{}
	for _, name := range splitList(s.settings[providersKey].Value) {
		prefix := providersKey + "." + name
		allowed := splitList(s.settings[prefix+".param.allowed.paths"].Value)
		switch s.settings[prefix+".class"].Value {
		case providerPackage + "FileConfigProvider":
			providers[name] = within(allowed, fromProperties)
		case providerPackage + "DirectoryConfigProvider":
			providers[name] = within(allowed, fromFolder)
		case providerPackage + "EnvVarConfigProvider":
			pattern, limited := s.settings[prefix+".param.allowlist.pattern"]
			if !limited {
				pattern.Value = ".*"
			}
			allowlist, err := regexp.Compile("^(?:" + pattern.Value + ")$")
			if err != nil {
				return nil, pattern.errorf("%w", err)
			}
			providers[name] = s.environ.provider(allowlist)
		default:
			return nil, s.settings[providersKey].errorf("set %s.class to %sFileConfigProvider, DirectoryConfigProvider or "+
				"EnvVarConfigProvider; minikafka does not implement others", printable(prefix), providerPackage)
		}
	}
	return providers, nil
}

func within(allowed []string, read provider) provider {
	return func(path, key string) (string, error) {
		inside := func(folder string) bool {
			relative, err := filepath.Rel(folder, path)
			return err == nil && filepath.IsLocal(relative)
		}
		if allowed != nil && !slices.ContainsFunc(allowed, inside) {
			return "", errors.New("the path is outside the provider's allowed.paths")
		}
		return read(path, key)
	}
}

func fromProperties(path, key string) (string, error) {
	settings, err := ReadProperties(path)
	for _, s := range slices.Backward(settings) {
		if s.Key == key {
			return s.Value, nil
		}
	}
	if err == nil {
		err = errors.New("the file has no such key")
	}
	return "", err
}

func fromFolder(path, key string) (string, error) {
	if key != filepath.Base(key) {
		return "", errors.New("expected a folder, a colon, and the name of a file in it")
	}
	return textfile.ReadFile(filepath.Join(path, key), maxFileBytes)
}

func (env variables) provider(allowlist *regexp.Regexp) provider {
	return func(path, key string) (string, error) {
		value, ok := env[key]
		if !ok || path != "" || !allowlist.MatchString(key) {
			return "", errors.New("the variable is not set, or the provider's allowlist.pattern leaves it out")
		}
		return value, nil
	}
}

// resolveReferences replaces the references in the settings that have not been resolved yet.
func (s *Static) resolveReferences() error {
	if s.settings[providersKey].Value == "" {
		return nil
	}
	providers, err := s.providers()
	if err != nil {
		return err
	}
	var problems []error
	for name, setting := range s.settings {
		if setting.reference != "" {
			continue
		}
		value, err := expand(setting.Value, providers)
		if err != nil {
			problems = append(problems, setting.shown(nil).errorf("%w", err))
		} else if value != setting.Value {
			setting.reference, setting.Value = setting.Value, strings.TrimSpace(value)
			s.settings[name] = setting
		}
	}
	return errors.Join(problems...)
}

// expand leaves alone whatever names no provider, as Kafka does, and does not look into what it has put in.
func expand(value string, providers map[string]provider) (string, error) {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(value, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + value, nil
		}
		text := "${" + reference + "}"
		if name, place, ok := strings.Cut(reference, ":"); ok && providers[name] != nil {
			colon := strings.LastIndex(place, ":") // A Windows path has one too.
			var err error
			if text, err = providers[name](place[:max(colon, 0)], place[colon+1:]); err != nil {
				return "", fmt.Errorf("${%s}: %w", printable(reference), err)
			}
		}
		out.WriteString(before + text)
		if out.Len() > maxFileBytes {
			return "", fmt.Errorf("it expands to more than %d MiB", maxFileBytes>>20)
		}
		value = after
	}
}

// hasReference reports whether a value names one of the providers.
func (v view) hasReference(value string) bool {
	named := func(provider string) bool { return strings.Contains(value, "${"+provider+":") }
	return slices.ContainsFunc(v.list(providersKey), named)
}
