package main

import (
	"fmt"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/minikafka/minikafka/config"
)

// registryFlag is --schema-registry, alone or with =HOST:PORT. It holds the settings that the flag stands for.
type registryFlag struct{ settings map[string]string }

// IsBool lets the flag stand alone.
func (*registryFlag) IsBool() bool { return true }

// Decode implements kong.MapperValue.
func (f *registryFlag) Decode(ctx *kong.DecodeContext) error {
	const enableKey = "minikafka.schema.registry.enable"
	f.settings = map[string]string{enableKey: "true"}
	if ctx.Scan.Peek().Type != kong.FlagValueToken {
		return nil
	}
	value := fmt.Sprint(ctx.Scan.Pop().Value)
	if on, err := strconv.ParseBool(value); err == nil {
		f.settings[enableKey] = strconv.FormatBool(on)
	} else {
		f.settings[registryListenerKey] = value
	}
	return nil
}

func (f *registryFlag) apply(static *config.Static) (*config.Static, error) {
	if f.settings == nil {
		return static, nil
	}
	return static.With("--schema-registry", f.settings)
}
