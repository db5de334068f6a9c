package broker

// What keeps nodes from reaching each other. Each problem is logged once, and is listed for as long as it lasts.

import (
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

const (
	failureLasts  = 3 * time.Second  // Nodes that start together, or restart, fail for less than this.
	failureLapses = 45 * time.Second // By then a node that still needed the other would have tried again.
)

// dialFailures remembers the addresses of other nodes at which every recent connection or login has failed.
type dialFailures struct {
	logger *slog.Logger

	mu     sync.Mutex
	byAddr map[string]*dialFailure
}

type dialFailure struct {
	first, last time.Time
	text        string // Empty until it has lasted.
	refused     bool   // It is about a login or a certificate, and so counts as lasting at once.
}

func (d *dialFailures) note(listener, addr string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f, now := d.byAddr[addr], time.Now()
	if err == nil {
		delete(d.byAddr, addr)
		if f != nil && f.text != "" {
			d.logger.Info("reached the node at " + addr + " again")
		}
		return
	}
	if f == nil || now.Sub(f.last) > failureLapses {
		f = &dialFailure{first: now}
		d.byAddr[addr] = f
	}
	f.last = now
	if now.Sub(f.first) >= failureLasts || auth.IsRefusal(err) {
		text := fmt.Sprintf("cannot reach the node at %s on the listener %s: %v", addr, listener, err)
		if f.text == "" || auth.IsRefusal(err) && !f.refused {
			d.logger.Warn(text)
		}
		f.text, f.refused = text, auth.IsRefusal(err)
	}
}

func (d *dialFailures) lasting() (texts []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.byAddr {
		if f.text != "" && time.Since(f.last) <= failureLapses {
			texts = append(texts, f.text)
		}
	}
	slices.Sort(texts)
	return texts
}

// Problems says which nodes this one has long failed to connect or log in to, and which share an address with it.
func (b *Broker) Problems() (problems []string) {
	for _, text := range b.node.dials.lasting() {
		problems = append(problems, fmt.Sprintf("node %d %s", b.id, text))
	}
	return append(problems, sharedAddresses(b.View().Image, b.id)...)
}

// sharedAddresses finds the running brokers that advertise an address of this one.
func sharedAddresses(image *metadata.Image, id int32) (problems []string) {
	own := image.Brokers[id]
	if own == nil {
		return nil
	}
	for _, other := range image.Brokers {
		for _, e := range other.Endpoints {
			if other.ID != id && !other.Fenced && e.Host != "" && slices.Contains(own.Endpoints, e) {
				problems = append(problems, fmt.Sprintf("brokers %d and %d both advertise %s://%s, so whoever uses that "+
					"listener reaches only one of them; give each its own advertised.listeners",
					min(id, other.ID), max(id, other.ID), e.Listener, net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))))
			}
		}
	}
	slices.Sort(problems)
	return problems
}

// sharedAddressWatch returns a function that warns of each new shared address in the views that it is given in turn.
func (b *Broker) sharedAddressWatch() func(*replication.View) {
	var known []string
	return func(view *replication.View) {
		found := sharedAddresses(view.Image, b.id)
		for _, text := range found {
			if !slices.Contains(known, text) {
				b.logger.Warn(text)
			}
		}
		known = found
	}
}
