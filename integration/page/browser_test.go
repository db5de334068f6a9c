//go:build long

// Package page looks at the live page in headless Chromium, and briefly in Firefox.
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
	b := newTab(t)
	declared, err := lab.ParseTopic(topic)
	b.must(err)
	o.Topics = []lab.Topic{declared}
	b.Cluster = lab.New(t, o)
	if b.Token() != "" {
		b.do(chromedp.Navigate(b.PageURL()))
	}
	b.visit(b.URL() + path)
	return b
}

// newTab makes the test parallel, as it mostly waits.
func newTab(t *testing.T) tab {
	t.Helper()
	t.Parallel()
	b := tab{t: t}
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
	return b
}

func (b tab) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
	b.reads("#live", "live")
	b.holds(`(window.loadedOnce = true)`)
}

// press clicks the button of a form, once it has a label and takes clicks.
func (b tab) press(form, label string) {
	b.t.Helper()
	b.mentions(form+" button:not([aria-disabled])", label)
	b.do(chromedp.Click(form + " button"))
}

// agree answers the page's question.
func (b tab) agree(question string) {
	b.t.Helper()
	b.mentions("#question[open] p", question)
	b.do(chromedp.Click("#question .primary"))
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
