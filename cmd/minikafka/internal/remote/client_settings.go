package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

type clientSettingsCommand struct {
	Role          string `arg:"" optional:"" enum:"consumer,producer,admin" default:"consumer" help:"One of ${enum}."`
	Library       string `enum:"java,librdkafka" default:"java" help:"Whose names to use: java or librdkafka."`
	User          string `placeholder:"NAME" help:"The user to log in as, if not the first by name."`
	GroupProtocol string `placeholder:"classic|consumer|share" help:"The consumer's group.protocol, or a share group."`
	apiFlags
}

// Run prints a file for the --command-config of Kafka's scripts, or for the -F of kcat.
func (c *clientSettingsCommand) Run(ctx context.Context) error {
	o := api.ClientOptions{Role: c.Role, Library: c.Library, User: c.User, GroupProtocol: c.GroupProtocol}
	return show(ctx, &c.apiFlags, post("/v1/client-settings", o), func(p *console.Printer, s *api.ClientSettings) {
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			value := s.Properties[key]
			if c.Library == "java" {
				value = escapeForJava(value)
			}
			p.Linef("%s=%s", key, value)
		}
	})
}

// escapeForJava writes a value in ASCII, since Kafka's scripts read their files as ISO-8859-1.
func escapeForJava(value string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(value)) {
		if unit < ' ' || unit > '~' || unit == '\\' {
			fmt.Fprintf(&out, `\u%04x`, unit)
		} else {
			out.WriteRune(rune(unit))
		}
	}
	return out.String()
}
