package auth

import (
	"errors"
	"regexp"
	"strings"
)

// loginModule holds the options of a JAAS entry: CLASS required name="value" …;
type loginModule map[string]string

// The error quotes nothing, because any part of a malformed entry may be a password.
var errMalformedJAAS = errors.New(`expected one login module, as in ` +
	`org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="secret";`)

// parseJAAS reads the value of sasl.jaas.config, which may be empty.
func parseJAAS(text string) (loginModule, error) {
	module := loginModule{}
	if strings.TrimSpace(text) == "" {
		return module, nil
	}
	const word = `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"'=;]+)`
	head := regexp.MustCompile(`^\s*([\w.$]+)\s+(?i:required|requisite|sufficient|optional)\b`).FindStringSubmatch(text)
	if head == nil {
		return nil, errMalformedJAAS
	}
	if class := head[1]; class != "org.apache.kafka.common.security.plain.PlainLoginModule" &&
		class != "org.apache.kafka.common.security.scram.ScramLoginModule" {
		return nil, errors.New("only Kafka's PlainLoginModule and ScramLoginModule are implemented")
	}
	option := regexp.MustCompile(`^\s*` + word + `\s*=\s*` + word)
	for text = text[len(head[0]):]; strings.TrimSpace(text) != ";"; {
		match := option.FindStringSubmatch(text)
		if match == nil {
			return nil, errMalformedJAAS
		}
		module[unquote(match[1])], text = unquote(match[2]), text[len(match[0]):]
	}
	return module, nil
}

func unquote(word string) string {
	if word[0] != '"' && word[0] != '\'' {
		return word
	}
	escapes := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\`, "")
	return escapes.Replace(word[1 : len(word)-1])
}

// users returns the password of each user_NAME option.
func (m loginModule) users() map[string]string {
	passwords := map[string]string{}
	for option, password := range m {
		if user, ok := strings.CutPrefix(option, "user_"); ok {
			passwords[user] = password
		}
	}
	return passwords
}
