package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/edit"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/lab"
)

// lastingFlags describe a cluster that has addresses and a folder of its own, as that of serve or up does.
type lastingFlags struct {
	File string `arg:"" optional:"" name:"server.properties" help:"Kafka's own configuration file."`

	Port      *int   `placeholder:"PORT" help:"Serve clients on this port instead of 9092. 0 picks a free one."`
	Data      string `placeholder:"DIR" xor:"folder" help:"Keep the data in this folder instead of minikafka-data."`
	Ephemeral bool   `xor:"folder" help:"Use a temporary folder, skip syncs, and remove the folder on exit."`
	HTTP      string `name:"http" placeholder:"ADDR|off" help:"Serve HTTP here, not on 127.0.0.1:8092. Port 0 is any."`
	LogLevel  string `default:"info" placeholder:"LEVEL" help:"How much to log to stderr: error, warn, info or debug."`
	clusterFlags
}

// lastingOptions returns the lab's options, and the log's output for the caller to close.
func (f *lastingFlags) lastingOptions() (lab.Options, io.Closer, error) {
	o, logOutput, err := f.options(config.Sources{File: f.File}, &f.LogLevel, f.Port != nil && *f.Port == 0)
	if err != nil {
		return o, nil, err
	}
	fill(&f.Ephemeral, f.file.Ephemeral, f.given["ephemeral"] || f.given["data"])
	o.Dir, o.Ephemeral = f.Data, f.Ephemeral
	if f.Port != nil {
		o.Config, err = o.Config.WithPort(*f.Port)
	}
	if err == nil && f.HTTP != "" {
		o.Config, err = o.Config.With("--http", map[string]string{httpListenerKey: f.HTTP})
	}
	if err != nil {
		return o, nil, errors.Join(err, logOutput.Close())
	}
	return o, logOutput, nil
}

type serveCommand struct {
	lastingFlags
	parentFlag
	ExitWithStdin bool `help:"Stop and clean up when stdin closes. On Windows, a program has no other way to ask that."`
}

// Run serves until a signal comes.
func (s *serveCommand) Run(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	s.onParentExit(ctx, stop)
	if s.ExitWithStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // However it ends, nobody is there any more.
			stop()
		}()
	}
	s.NoProject = s.NoProject || s.Ephemeral && runHasNoProject()
	o, logOutput, err := s.lastingOptions()
	if err != nil {
		return err
	}
	defer logOutput.Close()
	if s.Ephemeral { // As the test packages start it. Data that is kept is none of a run's business.
		o.Run = os.Getenv(handoff.Variable)
	}
	claim := s.claimHome(ctx, &o)
	if claim != nil {
		defer claim.Release()
		go func() {
			if claim.AwaitStop(ctx, false) {
				stop()
			}
		}()
	}
	return serve(ctx, o, claim, func(c *lab.Cluster) error {
		for _, warning := range edit.Differences(c.Topics(), o.Topics) {
			o.Logger.Warn(warning)
		}
		broker := describeLasting(c, &o)
		if claim != nil {
			if err := claim.Publish(ctx, broker); err != nil {
				o.Logger.Warn("the commands in this folder will not find this broker: " + err.Error())
			}
		}
		fmt.Println(broker.ReadyLine)
		return nil
	})
}

// runHasNoProject reports that this process belongs to a `minikafka run --no-project`.
func runHasNoProject() bool {
	dir := os.Getenv(handoff.Variable)
	if dir == "" {
		return false
	}
	run, err := handoff.Open(dir) // The lab reports a run that is out of reach.
	return err == nil && run.NoProject
}

// claimHome makes this broker the one that the commands of its folder or project reach. It returns nil if it is not.
func (s *serveCommand) claimHome(ctx context.Context, o *lab.Options) *home.Claim {
	h, err := home.Find()
	switch {
	case err != nil, s.NoProject && h.IsProject:
		return nil
	case s.ExitWithStdin && o.Ephemeral: // It is a test's own, as the packages start it.
		return nil
	case slices.ContainsFunc(dataDirs(o), func(dir string) bool { return isSameFile(dir, h.Root) }):
		return nil // As in the image. Every folder in a data folder is taken for a partition.
	}
	claim, err := h.Claim(ctx)
	if err != nil && h.IsProject { // Elsewhere, the commands still try the default address.
		o.Logger.Warn("the commands in this project will not reach this broker: " + err.Error())
	}
	return claim
}

// serve runs a cluster until ctx ends or a node fails, and calls ready once it takes clients. The claim may be nil.
func serve(ctx context.Context, o lab.Options, claim *home.Claim, ready func(*lab.Cluster) error) error {
	fresh := slices.DeleteFunc(dataDirs(&o), holdsFiles)
	c, err := lab.Start(ctx, o)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	if !o.Ephemeral {
		ignoreDataInGit(c.Dirs(), fresh)
	}
	if err := ready(c); err != nil {
		return errors.Join(err, c.Close())
	}
	select {
	case <-ctx.Done():
		o.Logger.Info("stopping")
	case err = <-c.Failed():
	}
	if claim != nil {
		claim.Withdraw()
	}
	return errors.Join(err, c.Close())
}

// describe says how to reach a cluster.
func describe(c *lab.Cluster) *home.Broker {
	return &home.Broker{
		Bootstrap: c.Addrs(), HTTP: c.URL(), Token: c.Token(), Registry: c.RegistryURL(), CA: c.CAFile(), PID: os.Getpid(),
	}
}

// describeLasting is describe for a cluster that the commands find through its home.
func describeLasting(c *lab.Cluster, o *lab.Options) *home.Broker {
	b := describe(c)
	b.ReadyLine = readyLine(c, o.Config)
	b.Encrypted = o.TLS || slices.ContainsFunc(o.Config.Broker().Listeners, func(l config.Listener) bool {
		return l.Protocol.UsesTLS()
	})
	return b
}

// readyLine is the first line on stdout, which scripts wait for and read.
func readyLine(c *lab.Cluster, given *config.Static) string {
	line := "ready bootstrap=" + strings.Join(c.Addrs(), ",")
	if c.URL() != "" {
		line += " http=" + c.URL()
	}
	if c.Token() != "" {
		if c.Token() != given.Broker().HTTPToken { // One that the user chose is never printed.
			line += " token=" + c.Token()
		}
		line += " page=" + c.PageURL()
	}
	if c.RegistryURL() != "" {
		line += " registry=" + c.RegistryURL()
	}
	if path := c.CAFile(); path != "" {
		line += " ca=" + path
	}
	return line
}
