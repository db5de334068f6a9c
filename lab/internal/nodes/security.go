package nodes

// This file turns a list of users and a wish for TLS into Kafka's own settings, with throwaway secrets.

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
)

// Security say what to turn on.
type Security struct {
	Users map[string]string // Passwords by name.
	TLS   bool
	// CAFile is where the certificate is written and left. Without it, a temporary file holds it until Close.
	CAFile string
}

// nodeUser is whom the nodes log in as when Security.Users turns on SASL. Its password never leaves the process.
const nodeUser = "minikafka-node"

const plainLoginModule = "org.apache.kafka.common.security.plain.PlainLoginModule"

// Authority knows the users, and signs the brokers' certificate. The zero value has neither, until Secure is called.
type Authority struct {
	users       map[string]string
	pair        network.KeyPair
	server      network.KeyPair
	path        string
	isTemporary bool
}

// CAFile is the path of the PEM certificate that clients must trust. It is empty without TLS.
func (a *Authority) CAFile() string { return a.path }

// TLSConfig returns the settings with which a Go client trusts the cluster, or nil without TLS.
func (a *Authority) TLSConfig() *tls.Config {
	if a.path == "" {
		return nil
	}
	return a.pair.Trust()
}

// ServerTLS returns the settings with which another port shows the brokers' certificate, or nil without TLS.
func (a *Authority) ServerTLS() *tls.Config {
	if a.path == "" {
		return nil
	}
	identity := tls.Certificate{Certificate: [][]byte{a.server.Certificate.Raw}, PrivateKey: a.server.Key}
	return &tls.Config{Certificates: []tls.Certificate{identity}}
}

// Secure adds the settings for the options. They apply to every listener, so that none is a way round.
func (a *Authority) Secure(base *config.Static, o Security) (*config.Static, error) {
	if len(o.Users) == 0 && !o.TLS {
		return base, nil
	}
	settings := base.Broker()
	if len(settings.Voters) > 1 || !settings.IsController {
		return nil, errors.New("--user and --tls make up secrets that other processes cannot know; " +
			"with one process per node, use the ssl.* and sasl.* keys")
	}
	listeners := slices.Clone(settings.Listeners)
	for i, l := range listeners {
		if o.TLS && l.Protocol.UsesTLS() || len(o.Users) > 0 && l.Protocol.UsesSASL() {
			return nil, fmt.Errorf("the listener %s is %s already; drop its settings, or --user and --tls", l.Name, l.Protocol)
		}
		listeners[i].Protocol = protocolWith(o.TLS || l.Protocol.UsesTLS(), len(o.Users) > 0 || l.Protocol.UsesSASL())
	}
	values := base.ListenerValues(listeners)
	a.users = maps.Clone(o.Users)
	if len(o.Users) > 0 {
		if err := addUsers(values, o.Users, settings.Access.SuperUsers); err != nil {
			return nil, err
		}
	}
	if o.TLS {
		if err := a.create(values, listeners); err != nil {
			return nil, fmt.Errorf("making a throwaway certificate: %w", err)
		}
		if err := a.writeCertificate(o.CAFile); err != nil {
			return nil, fmt.Errorf("writing the CA's certificate: %w", err)
		}
	}
	return base.With("--user and --tls", values)
}

func protocolWith(encrypted, login bool) config.Protocol {
	switch {
	case encrypted && login:
		return config.SASLSSL
	case encrypted:
		return config.SSL
	default:
		return config.SASLPlaintext
	}
}

func addUsers(values, users map[string]string, superUsers []string) error {
	var jaas strings.Builder
	fmt.Fprintf(&jaas, `%[1]s required username="%[2]s" password="%[3]s" user_%[2]s="%[3]s"`,
		plainLoginModule, nodeUser, rand.Text())
	for _, name := range slices.Sorted(maps.Keys(users)) {
		if name == "" || name == nodeUser || users[name] == "" {
			return fmt.Errorf("the user %q needs a password, and a name other than %s", name, nodeUser)
		}
		fmt.Fprintf(&jaas, " %s=%s", quoteForJAAS("user_"+name), quoteForJAAS(users[name]))
	}
	values["sasl.jaas.config"] = jaas.String() + ";"
	values["sasl.enabled.mechanisms"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512"
	values["sasl.mechanism.inter.broker.protocol"] = "PLAIN"
	values["super.users"] = strings.Join(append([]string{"User:" + nodeUser}, superUsers...), ";")
	return nil
}

func quoteForJAAS(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// create makes the authority, and sets the keys for a certificate that it signed.
func (a *Authority) create(values map[string]string, listeners []config.Listener) (err error) {
	machine, _ := os.Hostname()
	hosts := []string{"localhost", "127.0.0.1", "::1", "host.docker.internal", machine}
	for _, l := range listeners {
		hosts = append(hosts, l.Host, l.AdvertisedHost)
	}
	slices.Sort(hosts)
	hosts = slices.DeleteFunc(slices.Compact(hosts), func(host string) bool {
		return host == "" || strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII })
	})
	if a.pair, err = network.NewAuthority("minikafka throwaway CA"); err != nil {
		return err
	}
	if a.server, err = a.pair.Issue(pkix.Name{CommonName: "minikafka"}, hosts...); err != nil {
		return err
	}
	values["ssl.keystore.key"], values["ssl.keystore.certificate.chain"] = a.server.KeyPEM(), a.server.CertificatePEM()
	values["ssl.truststore.certificates"] = a.pair.CertificatePEM()
	return nil
}

// writeCertificate makes a temporary file if the path is empty.
func (a *Authority) writeCertificate(path string) error {
	if path != "" {
		a.path = path
		return os.WriteFile(path, []byte(a.pair.CertificatePEM()), 0o644)
	}
	file, err := os.CreateTemp("", "minikafka-ca-*.pem")
	if err != nil {
		return err
	}
	a.path, a.isTemporary = file.Name(), true
	_, err = file.WriteString(a.pair.CertificatePEM())
	return errors.Join(err, file.Chmod(0o644), file.Close()) // It is public, and a client may run as another user.
}

// Close removes the certificate's file, if that is temporary.
func (a *Authority) Close() error {
	if !a.isTemporary {
		return nil
	}
	return os.Remove(a.path)
}
