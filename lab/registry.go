package lab

import (
	"log/slog"

	"github.com/minikafka/minikafka/registry"
	"github.com/minikafka/minikafka/registry/rest"
)

// RegistryURL is where the schema registry is served. It is empty without Options.SchemaRegistry.
func (c *Cluster) RegistryURL() string { return c.rest.URL }

// openRegistry takes the registry's port, if the settings ask for one.
func (c *Cluster) openRegistry(logger *slog.Logger) (err error) {
	c.client.Schemas = &c.schemas
	if !c.nodes.Settings().SchemaRegistry {
		return nil
	}
	c.schemas.Registry = registry.New(c.client.RegistryLog(registry.Topic), c.nodes.Settings().SchemaRegistryLevel, logger)
	c.seed.Registry = c.schemas.Registry
	if c.rest, err = rest.Listen(rest.Options{
		Settings: c.nodes.Settings(), TLS: c.authority.ServerTLS(), Logger: logger,
		Guests: func() rest.Guests { return c.nodes.Guests() },
	}); err != nil {
		return err
	}
	return c.nodes.CheckNoClash("--schema-registry", c.rest.Addr)
}

func (c *Cluster) serveRegistry() {
	if c.schemas.Registry != nil {
		c.rest.Serve(c.schemas.Registry, func() string { return c.nodes.Metadata().ClusterID })
	}
}
