package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
)

type envCommand struct {
	Format string `enum:"sh,dotenv,powershell" default:"sh" help:"For sh, bash, zsh and fish; dotenv; or powershell."`
}

// Run prints the variables that run would set, for the broker of this folder or project.
func (c *envCommand) Run(ctx context.Context) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, home.StartPatience)
	defer cancel()
	broker, err := h.Broker(ctx)
	if err != nil {
		return err
	}
	for _, variable := range broker.Variables() {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Println(assignment(c.Format, name, value))
	}
	return nil
}

func assignment(format, name, value string) string {
	switch {
	case format == "powershell":
		return fmt.Sprintf("$env:%s = '%s'", name, strings.ReplaceAll(value, "'", "''"))
	case format == "sh":
		return "export " + name + "=" + shellescape.Quote(value)
	case value == "": // Docker would take the quotes for the value.
		return name + "="
	case strings.Contains(value, "'"): // A .env file cannot join quoted pieces as a shell does.
		return name + "=" + strconv.Quote(value)
	default:
		return name + "=" + shellescape.Quote(value)
	}
}
