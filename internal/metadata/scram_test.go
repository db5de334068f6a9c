package metadata

import (
	"encoding/base64"
	"testing"
)

// The exchange is the one in section 3 of RFC 7677.
func TestVerifyAgreesWithTheRFC(t *testing.T) {
	const nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
	const messages = "n=user,r=rOprNGfwEbeRWgbNEkqO,r=" + nonce + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096,c=biws,r=" + nonce
	salt, _ := base64.StdEncoding.DecodeString("W22ZaJ0SNY7soEsUEjb6gQ==")
	proof, _ := base64.StdEncoding.DecodeString("dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=")

	signature, ok := SCRAMSHA256.Verify(SCRAMSHA256.FromPassword("pencil", salt), messages, proof)
	if got := base64.StdEncoding.EncodeToString(signature); !ok || got != "6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=" {
		t.Errorf("got %s, %v", got, ok)
	}
	for _, wrong := range [][]byte{nil, proof[1:], make([]byte, len(proof))} {
		if _, ok := SCRAMSHA256.Verify(SCRAMSHA256.FromPassword("pencil", salt), messages, wrong); ok {
			t.Errorf("the proof %x passes", wrong)
		}
	}
}
