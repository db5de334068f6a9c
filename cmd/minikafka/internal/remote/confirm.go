package remote

import (
	"errors"
	"net/http"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

// confirmFlags are those of the subcommands that destroy data.
type confirmFlags struct {
	Yes bool `short:"y" help:"Do not ask first. An ephemeral broker never asks."`
	apiFlags
}

// confirmed makes a call, and if the broker wants it confirmed, asks the user and makes it again.
func (f *confirmFlags) confirmed(call func(confirm bool) error) error {
	err := call(f.Yes)
	if refused, ok := errors.AsType[*refusalError](err); !ok || refused.status != http.StatusPreconditionRequired {
		return err
	}
	consequence, _, _ := strings.Cut(err.Error(), "; confirm it")
	if !console.Agrees(consequence) {
		return errors.New("nothing was changed; answer y, or give --yes")
	}
	return call(true)
}
