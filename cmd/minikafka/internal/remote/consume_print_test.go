package remote

import (
	"testing"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

func TestAPrintedDocumentIsStillJSON(t *testing.T) {
	got := console.Printable(string(printableJSON([]byte("\"é\x7f\U000e0001\""))))
	if want := `"é\u007f\udb40\udc01"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
