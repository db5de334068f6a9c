package auth

import (
	"errors"
	"strings"

	"github.com/minikafka/minikafka/config"
)

// loginModule holds the options of a JAAS entry.
type loginModule map[string]string

// parseJAAS reads the value of sasl.jaas.config, which may be empty.
func parseJAAS(text string) (loginModule, error) {
	if strings.TrimSpace(text) == "" {
		return loginModule{}, nil
	}
	m, err := config.ParseJAAS(text)
	if err == nil && m.Class != config.PlainModule && m.Class != config.SCRAMModule && m.Class != config.OAuthModule {
		return nil, errors.New("only Kafka's PlainLoginModule, ScramLoginModule and OAuthBearerLoginModule are implemented")
	}
	return m.Options, err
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
