//go:build unix

// Package cluster runs any Kafka-compatible broker as real processes on 127.0.0.1.
//
// It builds and runs minikafka, unless BROKER holds another command. That is given the path of a server.properties
// as its last argument:
//
//	BROKER=$KAFKA_HOME/bin/kafka-broker
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Patience bounds every wait. It is sized for a JVM on a busy machine, and says nothing about speed.
const Patience = 120 * time.Second

// Options describe a cluster. The zero value is one node of minikafka, or of $BROKER.
type Options struct {
	Nodes   int               // Brokers, with ids from 1.
	Voters  int               // How many of them are also controllers. Zero means all.
	Props   map[string]string // Added to every server.properties. An empty value removes the key.
	Command string            // Replaces $BROKER.
	Env     []string          // Added to the brokers' environment.
}

// Cluster is a set of broker processes and their folder.
type Cluster struct {
	Dir   string
	Nodes []*Node

	kept atomic.Bool
}

// Node is one broker. It keeps its ports and folders across restarts.
type Node struct {
	ID             int32
	Addr           string // The client listener.
	ControllerAddr string
	DataDir        string
	ConfigPath     string
	LogPath        string // Standard output and error of all its runs.

	command []string
	env     []string
	process *os.Process
	exited  chan struct{}
}

// Start prepares a cluster, starts every node and waits until each lists all of them.
func Start(o Options) (*Cluster, error) {
	c, err := Prepare(o)
	if err != nil {
		return nil, err
	}
	for _, n := range c.Nodes {
		err = errors.Join(err, n.Launch())
	}
	if err == nil {
		err = c.WaitReady()
	}
	if err != nil {
		c.Keep()
		c.Close()
		return nil, fmt.Errorf("%w\nkept %s", err, c.Dir)
	}
	return c, nil
}

// Prepare writes the configuration files and starts nothing.
func Prepare(o Options) (*Cluster, error) {
	command := strings.Fields(cmp.Or(o.Command, os.Getenv("BROKER")))
	if len(command) == 0 {
		binary, err := Minikafka()
		if err != nil {
			return nil, err
		}
		command = []string{binary}
	}
	o.Nodes = max(o.Nodes, 1)
	if o.Voters == 0 {
		o.Voters = o.Nodes
	}
	dir, err := os.MkdirTemp("", "acceptance-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir}
	var voters []string
	for id := 1; id <= o.Nodes; id++ {
		base := filepath.Join(dir, fmt.Sprint("node", id))
		n := &Node{
			ID: int32(id), Addr: FreeAddr(), ControllerAddr: FreeAddr(),
			DataDir: base, ConfigPath: base + ".properties", LogPath: base + ".out",
			command: command, env: o.Env,
		}
		c.Nodes = append(c.Nodes, n)
		if id <= o.Voters {
			voters = append(voters, fmt.Sprintf("%d@%s", id, n.ControllerAddr))
		}
	}
	for _, n := range c.Nodes {
		if err := os.WriteFile(n.ConfigPath, []byte(n.properties(o, voters)), 0o644); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (n *Node) properties(o Options, voters []string) string {
	replicas := fmt.Sprint(min(o.Nodes, 3))
	props := map[string]string{
		"node.id":                                          fmt.Sprint(n.ID),
		"process.roles":                                    "broker",
		"listeners":                                        "PLAINTEXT://" + n.Addr,
		"advertised.listeners":                             "PLAINTEXT://" + n.Addr,
		"listener.security.protocol.map":                   "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"controller.listener.names":                        "CONTROLLER",
		"controller.quorum.voters":                         strings.Join(voters, ","),
		"log.dirs":                                         n.DataDir,
		"offsets.topic.replication.factor":                 replicas,
		"offsets.topic.num.partitions":                     "3",
		"transaction.state.log.replication.factor":         replicas,
		"transaction.state.log.num.partitions":             "3",
		"transaction.state.log.min.isr":                    "1",
		"share.coordinator.state.topic.replication.factor": replicas,
		"share.coordinator.state.topic.num.partitions":     "3",
		"share.coordinator.state.topic.min.isr":            "1",
		"group.initial.rebalance.delay.ms":                 "0",
	}
	if int(n.ID) <= o.Voters {
		props["process.roles"] = "broker,controller"
		props["listeners"] += ",CONTROLLER://" + n.ControllerAddr
	}
	maps.Copy(props, o.Props)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(props)) {
		if props[key] != "" {
			fmt.Fprintf(&text, "%s=%s\n", key, props[key])
		}
	}
	return text.String()
}

// Addrs lists the client listeners, stopped nodes included.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, n := range c.Nodes {
		addrs = append(addrs, n.Addr)
	}
	return addrs
}

// Node finds a broker by its id.
func (c *Cluster) Node(id int32) *Node { return c.Nodes[id-1] }

// WaitReady returns once every running node lists every running node in its Metadata.
func (c *Cluster) WaitReady() error {
	running := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.process == nil })
	for _, n := range running {
		if err := n.WaitReady(len(running)); err != nil {
			return err
		}
	}
	return nil
}

// Keep has Close leave the folder, with the nodes' data and logs.
func (c *Cluster) Keep() { c.kept.Store(true) }

// Close kills the nodes and removes the folder, unless Keep was called or KEEP is set.
func (c *Cluster) Close() {
	for _, n := range c.Nodes {
		n.Kill()
	}
	if c.kept.Load() {
		return
	}
	if os.Getenv("KEEP") != "" {
		fmt.Fprintln(os.Stderr, "kept", c.Dir)
		return
	}
	_ = os.RemoveAll(c.Dir)
}

// Launch starts the process and does not wait for it to serve.
func (n *Node) Launch() error {
	out, err := os.OpenFile(n.LogPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd := exec.Command(n.command[0], append(slices.Clone(n.command[1:]), n.ConfigPath)...)
	cmd.Dir = filepath.Dir(n.ConfigPath)
	cmd.Stdout, cmd.Stderr = out, out
	cmd.Env = append(os.Environ(), n.env...)
	cmd.SysProcAttr = DieWithParent()
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	n.process, n.exited = cmd.Process, exited
	go func() { _ = cmd.Wait(); close(exited) }()
	return nil
}

// WaitReady returns once this node's Metadata lists at least that many brokers.
func (n *Node) WaitReady(brokers int) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	began := time.Now()
	for brokersListed(ctx, n.Addr) < brokers {
		select {
		case <-n.exited:
			return fmt.Errorf("node %d exited before it served:\n%s", n.ID, n.LogTail())
		case <-ctx.Done():
			return fmt.Errorf("node %d did not list %d brokers within %v:\n%s", n.ID, brokers, Patience, n.LogTail())
		case <-time.After(time.Since(began)/100 + 100*time.Microsecond): // Overshoots by 1% at most.
		}
	}
	return nil
}

// Exited is closed when the process last launched has ended.
func (n *Node) Exited() <-chan struct{} { return n.exited }

// PID is the running process's id.
func (n *Node) PID() int { return n.process.Pid }

// Kill sends SIGKILL and waits.
func (n *Node) Kill() {
	if n.process == nil {
		return
	}
	n.signal(syscall.SIGKILL)
	<-n.exited
	n.process = nil
}

// Stop sends SIGTERM and waits for a clean shutdown.
func (n *Node) Stop() error {
	n.signal(syscall.SIGTERM)
	defer n.Kill()
	select {
	case <-n.exited:
		return nil
	case <-time.After(Patience):
		return fmt.Errorf("node %d ignored SIGTERM for %v", n.ID, Patience)
	}
}

// Pause freezes the process with SIGSTOP. Its sockets stay open.
func (n *Node) Pause() { n.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (n *Node) Resume() { n.signal(syscall.SIGCONT) }

func (n *Node) signal(s syscall.Signal) {
	select {
	case <-n.exited: // Its id may belong to another process by now.
	default:
		_ = syscall.Kill(-n.process.Pid, s)
	}
}

// LogTail is the end of what the node has printed.
func (n *Node) LogTail() string {
	text, _ := os.ReadFile(n.LogPath)
	return string(text[max(0, len(text)-3000):])
}

var handedOut sync.Map

// FreeAddr picks a loopback port below the ephemeral range, so that no client socket takes it during a restart.
func FreeAddr() string {
	for {
		addr := fmt.Sprint("127.0.0.1:", 12000+rand.IntN(20000))
		if _, taken := handedOut.LoadOrStore(addr, true); taken {
			continue
		}
		if l, err := net.Listen("tcp", addr); err == nil {
			_ = l.Close()
			return addr
		}
	}
}
