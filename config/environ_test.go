package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const saslListeners = `listeners=SASL_PLAINTEXT://:1,MY_HOST://:2,OWN://:3
	listener.security.protocol.map=MY_HOST:SASL_PLAINTEXT,OWN:SASL_PLAINTEXT
	`

// loginOptions prints the JAAS options of a listener's first mechanism.
func loginOptions(t *testing.T, s *Static, listener string) string {
	t.Helper()
	m, err := ParseJAAS(s.Broker().Security(listener).Mechanisms[0].JAAS)
	must(t, err)
	return fmt.Sprint(m.Options)
}

func TestABackslashInAVariableIsAnEscapeOnlyWhereItCanBeNothingElseOrInTheImage(t *testing.T) {
	for _, c := range []struct{ name, value, outside, inside string }{
		{"KAFKA_LOG_DIRS", `C:\new\data`, `C:\new\data`, "C:\newdata"},
		{"KAFKA_SSL_KEY_PASSWORD", `a\\b\u00e9`, `a\\b\u00e9`, `a\bé`},
		{"KAFKA_SSL_KEYSTORE_KEY", `-----BEGIN A-----\nb \ c`, "-----BEGIN A-----\nb  c", ""},
		{"KAFKA_SUPER_USERS", "User:a;\\\r\n  User:b", "User:a;User:b", ""},
		{"KAFKA_SASL_JAAS_CONFIG", `a.B required \ c=\"d\";`, `a.B required  c="d";`, ""},
		{"KAFKA_SASL_JAAS_CONFIG", `a.B required c="\\";`, `a.B required c="\\";`, `a.B required c="\";`},
	} {
		equal(t, c.value, load(t, "", c.name+"="+c.value).settings[keyOfVariable(c.name)].Value, c.outside)
		if c.inside == "" {
			c.inside = c.outside
		}
		equal(t, c.value+" in the image",
			load(t, "", c.name+"="+c.value, inImage+"=true").settings[keyOfVariable(c.name)].Value, c.inside)
	}
}

func TestAListenersPropertyBeatsItsSectionWhichBeatsKafkaServer(t *testing.T) {
	module := func(user string) string { return PlainModule + " required user_" + user + "=pw;" }
	path := file(t, "\ufeffKafkaServer { "+SCRAMModule+" required user_scram=pw; "+module("all")+" };\r\n"+
		"my_host.KafkaServer { "+module("host")+" }; own.KafkaServer { "+module("unused")+" };")
	s := load(t, saslListeners+"sasl.enabled.mechanisms=PLAIN\nlistener.name.own.plain.sasl.jaas.config="+module("own"),
		"KAFKA_OPTS=-Xmx1g -Djava.security.auth.login.config="+path+" -Dx")
	for listener, user := range map[string]string{"SASL_PLAINTEXT": "all", "MY_HOST": "host", "OWN": "own"} {
		equal(t, listener, loginOptions(t, s, listener), "map[user_"+user+":pw]")
	}

	missing := "KAFKA_OPTS=-Djava.security.auth.login.config=" + path + ".gone"
	load(t, "", missing) // No listener needs it.
	_, err := Load(Sources{File: file(t, saslListeners), Environ: []string{missing}})
	mentions(t, fmt.Sprint(err), "KAFKA_OPTS: the JAAS file ", ".gone")
}

func TestTheImagesOwnVariablesAreHonouredOrNamed(t *testing.T) {
	s := load(t, saslListeners, "KAFKA_CLIENT_USERS=a,b", "KAFKA_CLIENT_PASSWORDS=1,2", "KAFKA_INTER_BROKER_PASSWORD=3",
		"KAFKA_CFG_LISTENER_NAME_MY_HOST_SASL_ENABLED_MECHANISMS=SCRAM-SHA-256",
		"KAFKA_CFG_LISTENER_NAME_MY_HOST_SCRAM_SHA_256_SASL_JAAS_CONFIG=a.B required user_c=4;",
		"HOSTNAME_COMMAND=hostname", "KAFKA_JMX_PORT=1", "KAFKA_JMX_HOSTNAME=h")
	equal(t, "users", loginOptions(t, s, "OWN"), "map[password:3 user_a:1 user_b:2 user_user:3 username:user]")
	equal(t, "a listener's own", loginOptions(t, s, "MY_HOST"), "map[user_c:4]")
	mentions(t, fmt.Sprint(s.Warnings()), "HOSTNAME_COMMAND: not honoured", "KAFKA_JMX_HOSTNAME, KAFKA_JMX_PORT: not")

	s = load(t, "", "KAFKA_ADVERTISED_HOST_NAME=h", "KAFKA_ADVERTISED_PORT=1", "KAFKA_CFG_ZOOKEEPER_CONNECT=zk:1")
	mentions(t, summary(s), "PLAINTEXT :9092 as h:1")
	mentions(t, s.Warnings()[0], "stands alone", "KAFKA_CFG_CONTROLLER_QUORUM_VOTERS=1@")
}

func TestAVariableThatAsksForClientCertificatesIsNeverIgnored(t *testing.T) {
	const listeners = "listeners=MY_HOST://:1,INTERNAL://:2\nlistener.security.protocol.map=MY_HOST:SSL,INTERNAL:SSL"
	s := load(t, listeners, "KAFKA_TLS_CLIENT_AUTH=none", "KAFKA_TLS_MY_HOST_CLIENT_AUTH=required")
	equal(t, "the named listener", s.Broker().Security("MY_HOST").Authenticates(), true)
	equal(t, "the other", s.Broker().Security("INTERNAL").Authenticates(), false)
	equal(t, "warnings", len(s.Warnings()), 0)
	_, err := Load(Sources{Environ: []string{"KAFKA_TLS_CLIENT_AUTH=require"}})
	mentions(t, fmt.Sprint(err), "KAFKA_TLS_CLIENT_AUTH", "required")
}

func TestASecretThatIsWrittenWronglyIsNotRepeated(t *testing.T) {
	for want, sources := range map[string]Sources{
		"ssl.key.password…: expected key=value": {Overrides: []string{"ssl.key.password:hunter2"}},
		"ssl.key.password: expected key=value":  {Overrides: []string{"ssl.key.password"}, File: "hunter2"},
		"server.properties:1: the PEM text breaks off": {
			File: file(t, "ssl.keystore.key=-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----"),
		},
	} {
		_, err := Load(sources)
		mentions(t, fmt.Sprint(err), want)
		equal(t, "the secret shows", strings.Contains(fmt.Sprint(err), "hunter2"), false)
	}
}

func TestAnApplicationKeepsTheKeysThatClientsAlsoHave(t *testing.T) {
	s, err := Load(Sources{SharedEnviron: true, Environ: []string{
		"KAFKA_COMPRESSION_TYPE=none", "KAFKA_SASL_LOGIN_CLASS=Mine", "KAFKA_MESSAGE_MAX_BYTES=1", "KAFKA_NUM_PARTITIONS=3",
	}})
	must(t, err)
	equal(t, "settings", len(s.settings), 1)
	equal(t, "partitions", s.Broker().NumPartitions, 3)
}

const allProviders = `config.providers=file,dir,env
	config.providers.file.class=` + providerPackage + `FileConfigProvider
	config.providers.dir.class=` + providerPackage + `DirectoryConfigProvider
	config.providers.env.class=` + providerPackage + `EnvVarConfigProvider
	config.providers.env.param.allowlist.pattern=MY_.*
	`

func TestProvidersFillInValuesThatAreNeverShown(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "secrets"), []byte("rack=hunter2\n"), 0o600))
	s := load(t, allProviders+"num.partitions=${env:MY_COUNT}\nssl.key.password=${env:MY_WORD}\n"+
		"broker.rack=${file:"+dir+"/secrets:rack}/${dir:"+dir+":secrets}${other:x}", "MY_COUNT=3", "MY_WORD=hunter2")
	equal(t, "rack", s.Broker().Rack, "hunter2/rack=hunter2\n${other:x}")
	equal(t, "partitions", s.Broker().NumPartitions, 3)
	shown := fmt.Sprint(s.Layers(nil, nil).DescribeBroker(), s.Warnings(), s.Broker().Setting("broker.rack"))
	for line, want := range map[string]string{
		"num.partitions=${env:MY_WORD}": "num.partitions=${env:MY_WORD}: expected a whole number",
		"listeners=${env:MY_WORD}":      "NAME://HOST:PORT",
		"broker.rack=${env:WORD}":       "allowlist.pattern",
		"broker.rack=${dir:" + dir + ":secrets}\nconfig.providers.dir.param.allowed.paths=/elsewhere": "allowed.paths",
	} {
		_, err := Load(Sources{File: file(t, allProviders+line), Environ: []string{"MY_WORD=hunter2", "WORD=hunter2"}})
		mentions(t, fmt.Sprint(err), "server.properties:6: ", want)
		shown += fmt.Sprint(err)
	}
	equal(t, "the secret shows", strings.Contains(shown, "hunter2"), false)
}

func FuzzVariables(f *testing.F) {
	f.Add("a\\\n b\\u00e9${p:x:y}${q}\\")
	providers := map[string]provider{"p": func(path, key string) (string, error) { return path + key, nil }}
	f.Fuzz(func(t *testing.T, value string) {
		if got := unescape(strings.ReplaceAll(value, `\`, `\\`)); got != value {
			t.Errorf("%q, escaped, reads back as %q", value, got)
		}
		if got, _ := expand(value, providers); got != value && !strings.Contains(value, "${p:") {
			t.Errorf("%q has no reference, and expands to %q", value, got)
		}
		_, _ = Load(Sources{Environ: []string{
			"KAFKA_LISTENERS=" + value, "KAFKA_CLIENT_USERS=" + value, "KAFKA_LISTENER_NAME_" + value + "=x", inImage + "=1",
		}})
	})
}
