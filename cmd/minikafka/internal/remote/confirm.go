package remote

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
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
	fmt.Fprintf(os.Stderr, "%s. Go on? [y/N] ", consequence)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // No input is a no.
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		fmt.Fprintln(os.Stderr)
		return errors.New("nothing was changed; answer y, or give --yes")
	}
	return call(true)
}
