//go:build long

package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

func TestAProcessPerNodeShowsNoDeadNodeAsRunning(t *testing.T) {
	b := newTab(t)
	c, err := cluster.Start(cluster.Options{Nodes: 3, Props: map[string]string{"minikafka.http.listener": "127.0.0.1:0"}})
	b.must(err)
	t.Cleanup(c.Close)
	kit.KeepIfFailed(t, c)
	b.visit(kit.AwaitOutput(t, c.Node(3), `ready bootstrap=\S+ http=(\S+)`))
	b.do(chromedp.SendKeys("#create [name=replicas]", "3"), chromedp.SendKeys("#create [name=name]", "orders\r"))
	b.mentions("#events", "created topic orders")
	b.mentions("#topics", "healthy")

	c.Node(1).Kill()
	c.Node(2).Kill()
	b.holds("!" + find("#node-1 .good, #node-2 .good, #topics .good") + " && " + find("#node-3 .good"))
	b.mentions("#trouble", "orders-0")
	b.reads("#bootstrap", c.Node(3).Addr)
	b.mentions("#events", "created topic orders")

	c.Node(3).Pause()
	b.mentions("#stale", "may be frozen")
	b.holds("!" + find("main .good"))
	c.Node(3).Resume()
	b.reads("#node-3 .good", "running")
	c.Node(3).Kill()
	b.mentions("#stale", "has probably stopped")
	b.holds("window.loadedOnce && !" + find("main .good"))
}

func TestARestartSaysToSignInAgain(t *testing.T) {
	o := lab.Options{Users: map[string]string{"ada": "secret"}}
	b := open(t, o, "orders", "/")
	o.Settings = map[string]string{"minikafka.http.listener": strings.TrimPrefix(b.URL(), "http://")}
	b.must(b.Close())
	b.Cluster = lab.New(t, o)
	b.mentions("#stale", "must sign in again")
	b.do(chromedp.Reload())
	b.reads("h1", "Sign in")
	b.holds(`getComputedStyle(document.body).margin === "0px"`) // The policy lets its style through.
	b.visit(b.PageURL())
}
