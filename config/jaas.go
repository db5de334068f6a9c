package config

// This file reads Java's login configuration: the value of sasl.jaas.config, and the file that
// java.security.auth.login.config names. No error quotes the text, because any part of it may be a password.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// The login modules of Kafka's that minikafka implements.
const (
	PlainModule = "org.apache.kafka.common.security.plain.PlainLoginModule"
	SCRAMModule = "org.apache.kafka.common.security.scram.ScramLoginModule"
	OAuthModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
)

// LoginModule is one entry: CLASS required name="value" …;
type LoginModule struct {
	Class   string
	Options map[string]string
}

// String spells the module as ParseJAAS reads it, passwords included.
func (m LoginModule) String() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	var text strings.Builder
	text.WriteString(m.Class + " required")
	for _, name := range slices.Sorted(maps.Keys(m.Options)) {
		fmt.Fprintf(&text, ` "%s"="%s"`, escape.Replace(name), escape.Replace(m.Options[name]))
	}
	return text.String() + ";"
}

var errMalformedJAAS = errors.New(`expected one login module, as in ` + PlainModule + ` required user_alice="secret";`)

// ParseJAAS reads the value of sasl.jaas.config.
func ParseJAAS(text string) (LoginModule, error) {
	s := jaasScanner{rest: text}
	m, ok := s.module()
	if !ok || !s.atEnd() {
		return LoginModule{}, errMalformedJAAS
	}
	return m, nil
}

// ParseJAASFile reads sections of the form NAME { MODULE… }; and returns their modules by name.
func ParseJAASFile(text string) (map[string][]LoginModule, error) {
	sections := map[string][]LoginModule{}
	for s := (jaasScanner{rest: text, inFile: true}); !s.atEnd(); {
		name, modules, ok := s.section()
		if !ok {
			line := 1 + strings.Count(text[:len(text)-len(s.rest)], "\n")
			return nil, fmt.Errorf(`line %d: expected sections as in KafkaServer { %s required user_alice="secret"; };`,
				line, PlainModule)
		}
		sections[name] = append(sections[name], modules...)
	}
	return sections, nil
}

type jaasScanner struct {
	rest   string
	inFile bool // Braces end a word.
}

func (s *jaasScanner) section() (name string, modules []LoginModule, ok bool) {
	if name, ok = s.word(); !ok || !s.take("{") {
		return "", nil, false
	}
	for !s.take("}") {
		m, ok := s.module()
		if !ok {
			return "", nil, false
		}
		modules = append(modules, m)
	}
	s.take(";")
	return name, modules, true
}

func (s *jaasScanner) module() (LoginModule, bool) {
	class, _ := s.word()
	flag, _ := s.word()
	notInClass := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._$", r)
	}
	if class == "" || strings.ContainsFunc(class, notInClass) ||
		!slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(flag)) {
		return LoginModule{}, false
	}
	m := LoginModule{Class: class, Options: map[string]string{}}
	for !s.take(";") {
		name, ok := s.word()
		if !ok || !s.take("=") {
			return LoginModule{}, false
		}
		if !s.inFile { // A password without quotes may begin as a comment does.
			s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		} else {
			s.skipBlanks()
		}
		if m.Options[name], ok = s.wordHere(); !ok {
			return LoginModule{}, false
		}
	}
	return m, true
}

// skipBlanks passes over spaces and comments.
func (s *jaasScanner) skipBlanks() {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s.rest, "/*"):
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		case strings.HasPrefix(s.rest, "//"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && r != '\r' })
		default:
			return
		}
	}
}

func (s *jaasScanner) atEnd() bool {
	s.skipBlanks()
	return s.rest == ""
}

func (s *jaasScanner) take(mark string) (found bool) {
	s.skipBlanks()
	s.rest, found = strings.CutPrefix(s.rest, mark)
	return found
}

func (s *jaasScanner) word() (string, bool) {
	s.skipBlanks()
	return s.wordHere()
}

func (s *jaasScanner) wordHere() (string, bool) {
	if strings.HasPrefix(s.rest, `"`) || strings.HasPrefix(s.rest, "'") {
		return s.quoted()
	}
	before := s.rest
	s.rest = strings.TrimLeftFunc(before, func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(`"'=;`, r) && (!s.inFile || r != '{' && r != '}')
	})
	return before[:len(before)-len(s.rest)], len(s.rest) < len(before)
}

func (s *jaasScanner) quoted() (string, bool) {
	var word []byte
	for i := 1; i < len(s.rest); i++ {
		c := s.rest[i]
		if c == s.rest[0] {
			s.rest = s.rest[i+1:]
			return string(word), true
		}
		if c == '\\' && i+1 < len(s.rest) {
			i++
			c = s.rest[i]
			if control := strings.IndexByte("nrt", c); control >= 0 {
				c = "\n\r\t"[control]
			}
		}
		word = append(word, c)
	}
	return "", false
}
