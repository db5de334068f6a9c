package nodes

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/minikafka/minikafka/config"
)

func TestEveryListenerIsSecuredAndTheCertificateGoesOnClose(t *testing.T) {
	base, err := config.New(map[string]string{
		"listeners": "A://:1,B://:2", "listener.security.protocol.map": "A:PLAINTEXT,B:PLAINTEXT",
		"inter.broker.listener.name": "A",
	})
	if err != nil {
		t.Fatal(err)
	}
	var a Authority
	secured, err := a.Secure(base, Security{Users: map[string]string{"alice": `se"cret`}, TLS: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range secured.Broker().Listeners {
		if l.Protocol != config.SASLSSL {
			t.Errorf("%s speaks %s", l.Name, l.Protocol)
		}
	}
	if err := a.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(a.CAFile()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after Close, the certificate's file gives %v", err)
	}
}
