//go:build long

// Package page looks at the live page in headless Chromium.
package page

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/minikafka/minikafka/lab"
)

// tab is a browser on one page of a cluster, which it loads only once.
type tab struct {
	*lab.Cluster
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, o lab.Options, topic, path string) tab {
	t.Helper()
	b := tab{t: t}
	declared, err := lab.ParseTopic(topic)
	b.must(err)
	o.Topics = []lab.Topic{declared}
	b.Cluster = lab.New(t, o)
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("install Chromium, as with apt-get install chromium: ", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WindowSize(900, 1200), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // It does not start as root otherwise.
	)...)
	t.Cleanup(cancel)
	b.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if b.Token() != "" {
		b.do(chromedp.Navigate(b.PageURL()))
	}
	b.do(chromedp.Navigate(b.URL() + path))
	b.reads("#live", "live")
	b.holds(`(window.loadedOnce = true)`)
	return b
}

func (b tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

// holds waits until a JavaScript expression is true. chromedp.Poll would need eval, which the page's policy forbids.
func (b tab) holds(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+expression+")")); ok && err == nil {
			return
		}
	}
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.t.Fatalf("never true: %s\nThe page (%v) reads:\n%s", expression, err, text)
}

func find(selector string) string { return "document.querySelector(" + strconv.Quote(selector) + ")" }

func (b tab) reads(selector, text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf("%s?.textContent === %q", find(selector), text))
}

func (b tab) mentions(selector, text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf("%s?.textContent.includes(%q)", find(selector), text))
}

func (b tab) produce(records ...lab.Record) {
	b.t.Helper()
	_, err := b.Produce(b.ctx, "orders", records...)
	b.must(err)
}

func TestASegmentVanishesAfterAdvance(t *testing.T) {
	b := open(t, lab.Options{}, "orders:1:1:file.delete.delay.ms=0", "/topics/orders/0")
	b.produce(lab.Record{Value: []byte("old"), TimestampMs: new(time.Now().Add(-6 * 24 * time.Hour).UnixMilli())})
	b.do(chromedp.Click("#roll button"))
	b.holds(find(`[data-segment="0"][data-state=closed]`))
	b.produce(lab.Record{Value: []byte("new")})

	b.holds(find("#advance input") + `.select() ?? true`)
	b.do(chromedp.SendKeys("#advance input", "2d"))
	b.reads("#advance code", "minikafka advance 2d")
	b.do(chromedp.Click("#advance button"))
	b.holds("!" + find(`[data-segment="0"]`) + " && " + find(`[data-segment="1"][data-state=active]`))
	b.mentions("#events", "retention.ms=604800000")
	b.holds("window.loadedOnce && !" + find("#record-0") + " && " + find("#record-1"))
}

func TestTheISRShrinksAfterAKillAndGrowsAgain(t *testing.T) {
	b := open(t, lab.Options{Brokers: 3}, "orders:1:3", "/topics/orders/0")
	inSync := func(count int) { b.holds(fmt.Sprintf(`%s.textContent.split(",").length === %d`, find("#isr"), count)) }
	inSync(3)
	b.do(chromedp.Click(`[action="/v1/nodes/2/kill"] button`))
	inSync(2)
	b.mentions("#replica-2", "out of sync")
	b.mentions("h1", "under-replicated")
	b.do(chromedp.Click(`[action="/v1/nodes/2/start"] button`))
	inSync(3)
	b.holds("window.loadedOnce")
}

func TestMarkupInARecordStaysText(t *testing.T) {
	const markup = `</pre><img src=x onerror="window.ran=true"><script>window.ran=true</script>`
	b := open(t, lab.Options{}, "orders", "/topics/orders/0")
	b.produce(lab.Record{
		Key: []byte(markup), Value: []byte("a\n\ndata: " + markup), Headers: []lab.Header{{Key: markup, Value: []byte(markup)}},
	})
	check := func() {
		b.reads("#record-0 .key pre", markup)
		b.reads("#record-0 .value pre", "a\n\ndata: "+markup)
		b.reads("#record-0 .header", markup+": "+markup)
		b.holds("!window.ran && !" + find("main img, main script"))
	}
	check()
	b.do(chromedp.Reload())
	check()
}

func TestTheFormProducesByKeyboardBehindASignInAndSurvivesUpdates(t *testing.T) {
	b := open(t, lab.Options{Users: map[string]string{"ada": "secret"}}, "orders", "/topics/orders/0")
	b.do(chromedp.SendKeys("#produce [name=key]", "k"), chromedp.SendKeys("#produce [name=value]", "it's"))
	b.produce(lab.Record{Value: []byte("from elsewhere")})
	b.holds(find("#record-0") + " && document.activeElement.value === `it's`")
	b.reads("#produce code", `printf '%s\n' 'it'\''s' | minikafka produce --partition 0 --key=k orders`)
	b.do(chromedp.KeyEvent("\r"))
	b.reads("#record-1 .value pre", "it's")
	b.mentions("#outcome", "written to partition 0 at offset 1")
	b.holds("document.documentElement.scrollWidth <= window.innerWidth")
}
