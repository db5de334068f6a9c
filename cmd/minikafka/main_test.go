package main

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/minikafka/minikafka/lab"
)

// TestMain puts this binary on the PATH as minikafka.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"minikafka": main}) }

// TestScripts runs testdata/*.txtar, in which "cluster BROKERS [DIR]" starts what the subcommands then call.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"cluster": startCluster, "write": writeQuoted},
	})
}

func startCluster(ts *testscript.TestScript, _ bool, args []string) {
	brokers, err := strconv.Atoi(args[0])
	ts.Check(err)
	o := lab.Options{Brokers: brokers, SchemaRegistry: ts.Getenv("REGISTRY") != "", Fixtures: ts.Getenv("FIXTURES")}
	if len(args) > 1 {
		o.Dir = ts.MkAbs(args[1])
	}
	c, err := lab.Start(context.Background(), o)
	ts.Check(err)
	ts.Defer(func() { ts.Check(c.Close()) })
	ts.Setenv("MINIKAFKA_HTTP", c.URL())
	ts.Setenv("KAFKA_BOOTSTRAP_SERVERS", strings.Join(c.Addrs(), ","))
}

// writeQuoted is "write TEXT [TIMES]". It prints a Go string, for "stdin stdout" to pass on.
func writeQuoted(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[0] + `"`)
	ts.Check(err)
	times, err := strconv.Atoi(append(args, "1")[1])
	ts.Check(err)
	_, err = ts.Stdout().Write([]byte(strings.Repeat(text, times)))
	ts.Check(err)
}
