//go:build unix

// Command up starts a cluster of minikafka or $BROKER, runs a shell command with BOOTSTRAP and CLUSTER_DIR set, and
// cleans up.
//
//	go run ./integration/cmd/up -nodes 3 -set num.partitions=4 'kcat -L -b $BOOTSTRAP'
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/minikafka/minikafka/integration/cluster"
)

func main() {
	o := cluster.Options{Props: map[string]string{}}
	flag.IntVar(&o.Nodes, "nodes", 1, "brokers")
	flag.Func("set", "key=value for server.properties; repeatable", func(s string) error {
		key, value, _ := strings.Cut(s, "=")
		o.Props[key] = value
		return nil
	})
	flag.Parse()
	if err := run(o, strings.Join(flag.Args(), " ")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(o cluster.Options, script string) error {
	c, err := cluster.Start(o)
	if err != nil {
		return err
	}
	defer c.Close()
	cmd := exec.Command("bash", "-c", script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "BOOTSTRAP="+strings.Join(c.Addrs(), ","), "CLUSTER_DIR="+c.Dir)
	return cmd.Run()
}
