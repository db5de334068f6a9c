//go:build long

package page

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// screens are every kind of page, each with words that it has in the busy cluster.
var screens = map[string]string{
	"/": "under-replicated", "/topics/orders": "retention.ms", "/topics/orders/0": "high watermark",
	"/topics/orders/records": "tea", "/topics/orders/0/0": "Edit and send again", "/groups": "readers",
	"/groups/readers": "evict", "/groups/workers": "locked by", "/clients": "Last error", "/trace?errors=on": "Check the topic",
	"/trace?api=JoinGroup": "first step", "/trace?api=ShareGroupHeartbeat": "workers",
	"/faults": "in force", "/schemas": "orders-value", "/schemas/orders-value": "From version 1 to 2",
}

// busy is a cluster with something on every screen, and long words among it.
func busy(t *testing.T) *lab.Cluster {
	t.Helper()
	c := lab.New(t, lab.Options{
		Brokers: 3, SchemaRegistry: true, Trace: true, Audit: true,
		Topics:   []lab.Topic{{Name: "orders", ReplicationFactor: 3}, {Name: strings.Repeat("long", 20)}},
		Settings: map[string]string{"group.initial.rebalance.delay.ms": "0"},
	})
	b, long := tab{c, t, t.Context()}, strings.Repeat("long", 40)
	b.must(c.Node(3).Kill(b.ctx))
	for _, fields := range []string{"", `{"name":"` + long + `","type":"int","default":0}`} {
		_, err := c.RegisterSchema(b.ctx, "orders-value", lab.SchemaSource{
			Text: `{"type":"record","name":"Order","fields":[` + fields + `]}`,
		})
		b.must(err)
	}
	_, err := c.AddFault(lab.Fault{API: "EndTxn", Delay: lab.Duration(time.Second), ClientID: long})
	b.must(err)
	for _, group := range []kgo.Opt{kgo.ConsumerGroup("readers"), kgo.ShareGroup("workers")} {
		client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()[:2]...), kgo.ClientID(long), kgo.ConsumeTopics("orders"), group)
		b.must(err)
		t.Cleanup(client.Close)
		for polled := 0; polled == 0; { // A share group gets only what is written after its first fetch.
			b.produce(lab.Record{
				Key: []byte(long), Value: []byte(`{"item":"tea"}`), Headers: []lab.Header{{Key: long, Value: []byte(long)}},
			})
			ctx, cancel := context.WithTimeout(b.ctx, 200*time.Millisecond)
			polled = client.PollFetches(ctx).NumRecords()
			cancel()
		}
	}
	stray, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()[:2]...), kgo.ClientID("stray"), kgo.UnknownTopicRetries(0))
	b.must(err)
	t.Cleanup(stray.Close)
	if stray.ProduceSync(b.ctx, &kgo.Record{Topic: long}).FirstErr() == nil {
		t.Fatal("a topic that does not exist took a record")
	}
	return c
}

// overflow lists what reaches past the window's edge, whether the page or a box inside it would have to scroll, and
// cells that are squeezed to a column of letters. A line that is cut with an ellipsis is meant to be.
const overflow = `[...document.querySelectorAll("body *:not(svg *, .skip)")].
	filter(e => !e.matches(".gist") || getComputedStyle(e.parentElement).whiteSpace !== "nowrap").
	filter(e => e.checkVisibility() && (e.getBoundingClientRect().right > document.documentElement.clientWidth ||
		e.matches("td") && e.clientWidth < 80 && e.clientHeight > 80 && e.innerText.length > 20)).
	map(e => e.outerHTML.slice(0, 80)).slice(0, 5).join("\n")`

func TestEveryScreenFitsANarrowWindowAndWorksInFirefox(t *testing.T) {
	t.Parallel()
	c := busy(t)
	for name, width := range map[string]int64{"phone": 390, "half a screen": 900} {
		t.Run(name, func(t *testing.T) {
			b := newTab(t)
			b.do(chromedp.EmulateViewport(width, 844))
			for path, words := range screens {
				b.visit(c.URL() + path)
				b.mentions("main", words)
				if wide, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](overflow)); wide != "" || err != nil {
					t.Errorf("%s overflows (%v):\n%s", path, err, wide)
				}
			}
		})
	}
	t.Run("firefox", func(t *testing.T) {
		t.Parallel()
		f := startFirefox(t)
		for path, words := range screens {
			f.send("WebDriver:Navigate", map[string]any{"url": c.URL() + path})
			f.holds(fmt.Sprintf(`%s.textContent === "live" && document.body.textContent.includes(%q)`, find("#live"), words))
		}
		f.send("WebDriver:Navigate", map[string]any{"url": c.URL() + "/topics/orders/records"})
		f.holds(find("#produce code") + ".textContent")
		f.holds(find("#produce [name=value]") + `.value = "{}"`) // With a tombstone, that is worth a question.
		f.holds(find("#produce [name=tombstone]") + ".checked = true")
		f.holds(find("#produce") + ".requestSubmit() ?? true")
		f.holds(find("#question[open]"))
		f.holds(find("#question .primary") + ".click() ?? true")
		f.holds(find("#records .value") + `.textContent.trim() === "† tombstone"`)
	})
}
