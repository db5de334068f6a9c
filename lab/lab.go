// Package lab runs minikafka inside a Go program: one broker or a cluster, with time, faults and reset at hand.
//
//	c := lab.New(t, lab.Options{Brokers: 3})
//	client, err := kgo.NewClient(c.KgoOptions()...)
//
// Each verb returns only when clients can see its effect, so tests need no sleeps. The HTTP API, and through it
// the minikafka command, offer the same verbs. A Cluster is safe for concurrent use, takes no setting from the
// environment unless its Config or Run says so, and leaves signals and exits to its host.
package lab

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/page"
	"github.com/minikafka/minikafka/lab/internal/seed"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
	"github.com/minikafka/minikafka/lab/internal/suite"
	"github.com/minikafka/minikafka/registry"
	"github.com/minikafka/minikafka/registry/rest"
)

// Options describe a cluster. The zero value is one broker on a free port, in a temporary folder.
type Options struct {
	// Project is a folder, such as ".", in which or above which a minikafka.toml stands. The cluster takes the file's
	// contents, but not its ports or its data folder. Any other option that is set wins over the file.
	Project string
	// Brokers is the number of nodes. The first three are also the Raft voters.
	Brokers int
	// Settings are keys of server.properties, for every node.
	Settings map[string]string
	// KafkaVersion, such as "3.6", gives clients only the APIs, versions and features of that release, from 2.8 on.
	KafkaVersion string
	// Topics exist from the start, and again after Reset. One that a Dir holds already is left as it is.
	Topics []Topic
	// Snapshot is an archive from SaveSnapshot, from which the cluster starts and to which Reset returns it. It gives
	// the number of brokers. A restart on a Dir does not load it again.
	Snapshot string
	// Fixtures is a folder of TOPIC.jsonl files, which are loaded at the start and again after Reset. A topic that is not
	// declared is created. A restart on a Dir does not load them twice.
	Fixtures string
	// Partitioner places the keys of the fixtures. See ProduceOptions.
	Partitioner string
	// Progress is a terminal, on which one line shows how far a long load has come. It may be nil.
	Progress io.Writer
	// Dir keeps the data for a later start. Without it and without Config, the cluster is ephemeral.
	Dir string
	// Logger takes the brokers' log. Start discards it by default, and New gives it to the test.
	Logger *slog.Logger
	// Trace records every request for Cluster.Trace, and not only those that are refused.
	Trace bool
	// Chaos, unless it is nil, is on from the start. See StartChaos. Each test draws its own faults, by its name.
	Chaos *ChaosOptions
	// Audit watches for the application's mistakes. See Cluster.Audit. Under New, a finding fails the test.
	Audit bool
	// Waive are the codes of findings that do not count. "not-shaken" lets a test pass whose chaos reached no client.
	Waive []string
	// SchemaRegistry serves a schema registry too. See RegistryURL and RegisterSchema.
	SchemaRegistry bool

	// Users turns on SASL (PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512) with these names and passwords.
	Users map[string]string
	// TLS encrypts every listener, with a certificate from a throwaway authority. See TLSConfig and CAFile.
	TLS bool
	// CAFile is where TLS writes the authority's certificate, and leaves it. By default, that is a temporary file.
	CAFile string

	// Config replaces the free port and the temporary folder with a whole configuration, such as one from a file.
	// Settings and Dir go on top of it. Further nodes derive their ids, ports and folders from it.
	Config *config.Static
	// Ephemeral uses a temporary folder whatever Config says, skips syncs, and removes the folder on Close.
	Ephemeral bool
	// Run is the folder of a `minikafka run`, whose options are added to these, and which is told of the findings.
	// Under `go test`, it is MINIKAFKA_RUN by default.
	Run string
}

// Cluster is the nodes that run in this process. With one process per node, that is one node of the whole cluster.
type Cluster struct {
	nodes     *nodes.Set
	client    *client.Client
	inspector *inspect.Inspector
	http      httpapi.Listener
	schemas   registry.Verbs
	rest      rest.Listener
	authority nodes.Authority
	feed      inspect.Feed
	seed      seed.Seed
	suite     *suite.Suite
	close     func() error

	run        *handoff.Run // Nil outside of one.
	waived     []string
	test       string // The name of the one that owns the cluster, under New.
	testFailed bool
}

// startTimeout is how long New waits. A start takes milliseconds, unless the machine is starved.
const startTimeout = time.Minute

// New starts a cluster for a test, and closes it when the test ends. If it cannot start within a minute, the test
// fails with the reason. A test that fails later has the cluster's Troubles in its log.
func New(t testing.TB, o Options) *Cluster {
	t.Helper()
	if o.Logger == nil {
		o.Logger = logging.New(t.Output(), slog.LevelInfo)
	}
	ctx, cancel := context.WithTimeout(t.Context(), startTimeout)
	defer cancel()
	c, err := startFor(ctx, t.Name(), o)
	if err != nil {
		t.Fatal("minikafka: ", err)
	}
	t.Cleanup(func() {
		c.judge(t)
		if t.Failed() {
			if troubles := c.Troubles(context.Background(), 0).Text; troubles != "" {
				t.Log("what the broker saw:\n" + troubles)
			}
		}
		if err := c.Close(); err != nil {
			t.Error("minikafka: ", err)
		}
	})
	return c
}

// Start returns a cluster that serves, which the caller must Close. ctx bounds only the start.
func Start(ctx context.Context, o Options) (*Cluster, error) { return startFor(ctx, "", o) }

func startFor(ctx context.Context, test string, o Options) (*Cluster, error) {
	c := &Cluster{test: test}
	if err := c.start(ctx, o); err != nil {
		return nil, errors.Join(err, c.shutDown())
	}
	c.close = sync.OnceValue(func() error { return errors.Join(c.reportToRun(), c.shutDown()) })
	c.nodes.Admit()
	c.serveRegistry()
	return c, nil
}

func (c *Cluster) start(ctx context.Context, o Options) error {
	projectConfig, err := o.takeProject()
	if err != nil {
		return err
	}
	if c.run, err = o.takeRun(); err != nil {
		return err
	}
	c.waived = o.Waive
	output := cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	logger := slog.New(slog.NewMultiHandler(output.Handler(), c.feed.Handler()))
	c.seed = seed.Seed{Snapshot: o.Snapshot, Topics: o.Topics, Fixtures: fixtures.Options{
		Dir: o.Fixtures, Partitioner: o.Partitioner, Progress: o.Progress, Logger: logger,
	}}
	settings, err := o.settings(projectConfig)
	if err != nil {
		return err
	}
	c.seed.Settings = settings
	c.seed.Fixtures.Schemas = settings.Broker().SchemaRegistry
	c.seed.Fixtures.SchemaLevel = settings.Broker().SchemaRegistryLevel
	files, err := fixtures.Scan(ctx, c.seed.Fixtures)
	if err != nil {
		return err
	}
	if o.Snapshot != "" {
		if o.Brokers, settings, err = seed.FitSnapshot(o.Snapshot, o.Brokers, settings); err != nil {
			return err
		}
	}
	security := nodes.Security{Users: o.Users, TLS: o.TLS, CAFile: o.CAFile}
	if settings, err = c.authority.Secure(settings, security); err != nil {
		return err
	}
	if c.nodes, err = nodes.Open(nodes.Options{
		Config: settings, Brokers: cmp.Or(o.Brokers, 1), Ephemeral: o.isEphemeral(),
		Audit: o.Audit, Waive: o.Waive, Logger: output, Events: c.feed.Handler(),
	}); err != nil {
		return err
	}
	if o.Trace {
		c.nodes.Activity().Follow()
	}
	c.inspector = inspect.New(c.nodes, &c.feed, logger)
	c.client = client.New(c.nodes.Gateway(), c.inspector)
	c.seed.Nodes, c.seed.Client, c.seed.Groups = c.nodes, c.client, c.inspector
	c.suite = suite.New(suite.Parts{Nodes: c.nodes, Client: c.client, Inspector: c.inspector, Seed: &c.seed, Run: c.run})
	if err := c.openRegistry(logger); err != nil {
		return err
	}
	if c.http, err = httpapi.Listen(ctx, httpapi.Options{
		Settings: c.nodes.Settings(), Throwaway: o.Config == nil || o.Ephemeral, Nodes: c.nodes, Routes: c.routes,
		RefuseBrowser: page.Refuse, Logger: logger,
	}); err != nil {
		return err
	}
	if err := c.nodes.CheckNoClash("--http", c.http.Addr); err != nil {
		return err
	}
	if err := c.nodes.Start(ctx, c.inspector.Answer); err != nil {
		return err
	}
	if err := c.seed.Start(ctx, files); err != nil {
		return err
	}
	if o.Audit {
		err = c.nodes.CheckOneProcess("the audit")
	}
	if o.Chaos != nil && err == nil {
		_, err = c.nodes.Chaos().StartFor(c.test, *o.Chaos)
	}
	return err
}

func (o *Options) isEphemeral() bool { return o.Ephemeral || o.Config == nil && o.Dir == "" }

// settings are those of the first node. Those of the project may be nil.
func (o *Options) settings(project *config.Static) (*config.Static, error) {
	values := map[string]string{}
	if o.Config == nil {
		values[httpapi.ListenerKey] = "127.0.0.1:0"
		if project == nil || project.Origin("listeners") == "" {
			values["listeners"] = "PLAINTEXT://127.0.0.1:0"
		}
	}
	if o.KafkaVersion != "" {
		values[config.ReleaseKey] = o.KafkaVersion
	}
	maps.Copy(values, o.Settings)
	if o.SchemaRegistry {
		values[rest.EnableKey] = "true"
	}
	if o.Dir != "" {
		values["log.dirs"] = o.Dir
	}
	if o.isEphemeral() {
		folder, err := nodes.TemporaryFolder()
		if err != nil {
			return nil, err
		}
		maps.Copy(values, folder)
	}
	switch {
	case project != nil:
		return project.With("lab.Options", values)
	case o.Config == nil:
		return config.New(values)
	case len(values) == 0:
		return o.Config, nil
	case o.Ephemeral && o.Settings == nil:
		return o.Config.With("--ephemeral", values)
	default:
		return o.Config.With("lab.Options", values)
	}
}

// routes are all that the HTTP listener serves.
func (c *Cluster) routes() []httpapi.Route {
	parts := &httpapi.Lab{
		Nodes: c.nodes, Client: c.client, Inspector: c.inspector, Seed: &c.seed, Suite: c.suite, Schemas: c.schemas,
		Authority: &c.authority,
	}
	pages := page.Sources{Lab: parts, URL: c.http.URL, Logger: c.seed.Fixtures.Logger}
	if c.schemas.Registry != nil {
		pages.Registry = c.schemas
	}
	return slices.Concat(parts.Routes(), page.Routes(pages), httpapi.MetricsRoutes(c.inspector))
}

// Failed delivers the reason why a node cannot go on, such as another node having taken its id.
func (c *Cluster) Failed() <-chan error { return c.nodes.Failed() }

// Close stops every node cleanly, and waits for all goroutines. It removes the folder of an ephemeral cluster.
func (c *Cluster) Close() error { return c.close() }

func (c *Cluster) shutDown() (err error) {
	c.http.Close()
	c.rest.Close()
	if c.nodes != nil {
		err = c.nodes.Close()
	}
	return errors.Join(err, c.authority.Close())
}
