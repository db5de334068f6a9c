package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/textfile"
)

// logins are users that come from outside the settings: from a JAAS file, or from the variables of Bitnami's image.
type logins struct {
	origin     string
	sections   map[string][]LoginModule
	controller []LoginModule // For the controller's listener, whatever its name.
	err        error         // Why they could not be read, which matters only to a listener that needs them.
}

const serverSection = "KafkaServer"

func readLogins(env variables) logins {
	for _, name := range []string{"KAFKA_OPTS", "EXTRA_ARGS", "JAVA_TOOL_OPTIONS"} {
		if !strings.Contains(env[name], "java.security.auth.login.config") {
			continue
		}
		option := regexp.MustCompile(`-Djava\.security\.auth\.login\.config==?["']?(?:file:)?([^\s"']+)`)
		if all := option.FindAllStringSubmatch(env[name], -1); all != nil {
			// Bitnami's image writes the file from its variables, unless one is mounted.
			l, bitnami := readJAASFile(name, disk.PathInURL(all[len(all)-1][1])), bitnamiLogins(env)
			if errors.Is(l.err, fs.ErrNotExist) && bitnami.sections[serverSection] != nil {
				return bitnami
			}
			return l
		}
	}
	return bitnamiLogins(env)
}

func readJAASFile(variable, path string) logins {
	l := logins{origin: printable(path)}
	text, err := textfile.ReadFile(path, maxFileBytes)
	if err == nil {
		l.sections, err = ParseJAASFile(text)
	}
	if err != nil {
		l.err = fmt.Errorf("%s: the JAAS file %s: %w", variable, l.origin, err)
	}
	return l
}

// bitnamiLogins never makes up the image's default password. Without a user of their own, nodes log in as the first.
func bitnamiLogins(env variables) logins {
	split := func(list string) []string {
		return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
	}
	users := split(cmp.Or(env["KAFKA_CLIENT_USERS"], env["KAFKA_BROKER_USER"]))
	passwords := split(cmp.Or(env["KAFKA_CLIENT_PASSWORDS"], env["KAFKA_BROKER_PASSWORD"]))
	if len(users) == 0 && len(passwords) == 1 {
		users = []string{"user"}
	}
	if len(users) != len(passwords) {
		return logins{err: errors.New("KAFKA_CLIENT_PASSWORDS must have one password for each of KAFKA_CLIENT_USERS")}
	}
	options := map[string]string{}
	for i, user := range slices.Backward(users) {
		options["user_"+user], options["username"], options["password"] = passwords[i], user, passwords[i]
	}
	asNode := func(options map[string]string, user, password string) []LoginModule {
		if password != "" {
			options["username"], options["password"], options["user_"+user] = user, password, password
		}
		if len(options) == 0 {
			return nil
		}
		return []LoginModule{{Class: PlainModule, Options: options}, {Class: SCRAMModule, Options: options}}
	}
	return logins{
		origin: "KAFKA_CLIENT_USERS",
		sections: map[string][]LoginModule{
			serverSection: asNode(options, cmp.Or(env["KAFKA_INTER_BROKER_USER"], "user"), env["KAFKA_INTER_BROKER_PASSWORD"]),
		},
		controller: asNode(map[string]string{},
			cmp.Or(env["KAFKA_CONTROLLER_USER"], "controller_user"), env["KAFKA_CONTROLLER_PASSWORD"]),
	}
}

// entry returns what a listener's section has for a mechanism, as a value of sasl.jaas.config.
func (l logins) entry(listener, mechanism string, controller bool) (string, bool) {
	modules := l.sections[strings.ToLower(listener)+"."+serverSection]
	if modules == nil {
		modules = l.sections[listener+"."+serverSection]
	}
	if modules == nil && controller {
		modules = l.controller
	}
	if modules == nil {
		modules = l.sections[serverSection]
	}
	merged := LoginModule{Class: SCRAMModule, Options: map[string]string{}}
	switch mechanism {
	case "PLAIN":
		merged.Class = PlainModule
	case "OAUTHBEARER":
		merged.Class = OAuthModule
	}
	for _, m := range slices.Backward(modules) { // As in Kafka, the first module that has an option decides.
		if m.Class == merged.Class {
			maps.Copy(merged.Options, m.Options)
		}
	}
	return merged.String(), modules != nil
}

// checkLogins stops the start if a listener depends on logins that could not be read.
func (b *Broker) checkLogins() error {
	if b.view.logins.err == nil {
		return nil
	}
	names := []string{b.ControllerListener}
	for _, l := range b.Listeners {
		names = append(names, l.Name)
	}
	for _, name := range names {
		s := b.Security(name)
		if s.Protocol.UsesSASL() && slices.ContainsFunc(s.Mechanisms, func(m Mechanism) bool { return m.JAAS == "" }) {
			return b.view.logins.err
		}
	}
	return nil
}
