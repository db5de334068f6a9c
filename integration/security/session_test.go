//go:build unix

package security

import (
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestAfterTheFirstHandshakeVersionTokensTravelAsBareFrames(t *testing.T) {
	e := shared(t)
	name := e.Name()
	e.setSCRAM(kadm.ScramSha256, name, "right")
	login := func(m sasl.Mechanism) (*cluster.Conn, error) {
		u := &user{e: e, conn: e.dial(saslListener, nil)}
		kit.Code(t, "SaslHandshake", do[*kmsg.SASLHandshakeResponse](u, &kmsg.SASLHandshakeRequest{Mechanism: m.Name()}).ErrorCode, nil)
		session, token, err := m.Authenticate(e.Ctx, "")
		for done := false; err == nil && !done; {
			_, err = u.conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(token))), token...))
			kit.Must(t, err)
			var size uint32
			if err := binary.Read(u.conn.Conn, binary.BigEndian, &size); err != nil {
				return nil, err
			}
			token = make([]byte, size)
			_, err = io.ReadFull(u.conn.Conn, token)
			kit.Must(t, err)
			done, token, err = session.Challenge(token)
		}
		return u.conn, err
	}
	for _, m := range []sasl.Mechanism{withPlain("admin", password("admin")), withSCRAM(kadm.ScramSha256, name, "right")} {
		conn, err := login(m)
		kit.Must(t, err)
		_, err = conn.Do(metadataRequest())
		kit.Must(t, err)
	}
	_, err := login(withPlain("admin", "wrong"))
	kit.Equal(t, "a wrong password", err, io.EOF)
}

func TestALargeFrameBeforeTheLoginEndsTheConnection(t *testing.T) {
	e := shared(t)
	u := &user{e: e, conn: e.dial(saslListener, nil)}
	do[*kmsg.SASLHandshakeResponse](u, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
	e.mustHangUp("a token of 1 MiB", u.conn, &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: make([]byte, 1<<20)})
}

func TestSASLOnAListenerWithoutItIsAnIllegalState(t *testing.T) {
	e := shared(t)
	u := &user{e: e, conn: e.Conn(1)}
	kit.Code(t, "SaslHandshake", do[*kmsg.SASLHandshakeResponse](u, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}).ErrorCode, kerr.IllegalSaslState)
	kit.Code(t, "SaslAuthenticate", do[*kmsg.SASLAuthenticateResponse](u, &kmsg.SASLAuthenticateRequest{Version: 1}).ErrorCode, kerr.IllegalSaslState)
}

func TestALoginEndsAtItsLifetimeUnlessTheClientRenewsIt(t *testing.T) {
	t.Parallel()
	e := fresh(t, "connections.max.reauth.ms=1500")
	renewing, idle := e.named("admin"), e.named("admin")
	kit.Eventually(t, func() error {
		if _, err := idle.conn.Do(metadataRequest()); err == nil {
			return errors.New("a login that was not renewed still works")
		}
		return nil
	})
	kit.Code(t, "SaslHandshake", do[*kmsg.SASLHandshakeResponse](renewing, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}).ErrorCode, nil)
	renewed := do[*kmsg.SASLAuthenticateResponse](renewing, &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte("\x00admin\x00" + password("admin"))})
	kit.Code(t, "SaslAuthenticate", renewed.ErrorCode, nil)
	kit.Equal(t, "lifetime", renewed.SessionLifetimeMillis, 1500)
	kit.Equal(t, "brokers", len(do[*kmsg.MetadataResponse](renewing, metadataRequest()).Brokers), 1)
}
