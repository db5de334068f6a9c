package nodes_test

import (
	"crypto/tls"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func unusedAddr(f labtest.Fixture) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	f.Must(err)
	defer l.Close()
	return l.Addr().String()
}

func TestAListenerIsAddedGetsANewCertificateAndIsRemovedAtRunTime(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	admin := f.Admin()
	set := func(settings ...string) error {
		var edits []kadm.AlterConfig
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			edits = append(edits, kadm.AlterConfig{Name: key, Value: &value})
		}
		answers, err := admin.AlterBrokerConfigs(t.Context(), edits, 1)
		f.Must(err)
		return answers[0].Err
	}
	ca, err := network.NewAuthority("test")
	f.Must(err)
	addr, path := unusedAddr(f), filepath.Join(t.TempDir(), "key.pem")
	issue := func(name string) {
		pair, err := ca.Issue(pkix.Name{CommonName: name}, "127.0.0.1")
		f.Must(err)
		f.Must(os.WriteFile(path, []byte(pair.KeyPEM()+pair.CertificatePEM()), 0o600))
	}
	shows := func(want string) {
		t.Helper()
		conn, err := tls.Dial("tcp", addr, ca.Trust())
		got := fmt.Sprint(err)
		if err == nil {
			got = conn.ConnectionState().PeerCertificates[0].Subject.CommonName
			f.Must(conn.Close())
		}
		if !strings.Contains(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	plain, location := "listeners=PLAINTEXT://"+f.Addrs()[0], "listener.name.ssl.ssl.keystore.location="+path

	issue("first")
	f.Must(set(plain+",SSL://"+addr, location, "listener.name.ssl.ssl.keystore.type=PEM"))
	shows("first")
	issue("second")
	f.Must(set(location))
	shows("second")
	for _, bad := range []string{location + ".gone", "listeners=SSL://" + addr} {
		if set(bad) == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
	shows("second")
	f.Must(set(plain))
	shows("refused")
}
