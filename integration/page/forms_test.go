//go:build long

package page

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/minikafka/minikafka/lab"
)

func (b tab) values(want string) {
	b.t.Helper()
	var got []string
	for r, err := range b.Consume(b.ctx, "orders", lab.Selection{}) {
		b.must(err)
		got = append(got, fmt.Sprintf("%s=%s", r.Key, r.Value))
	}
	if fmt.Sprint(got) != want {
		b.t.Fatalf("the topic holds %v, want %s", got, want)
	}
}

func (b tab) centre(selector string) (x, y float64) {
	b.t.Helper()
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(
		`%s.scrollIntoView({block: "center"}); (r => [r.x + r.width/2, r.y + r.height/2])(%[1]s.getBoundingClientRect())`,
		find(selector))))
	b.must(err)
	return at[0], at[1]
}

func TestNothingIsWrittenByAccident(t *testing.T) {
	b := open(t, lab.Options{}, "orders:3", "/topics/orders/1")
	b.do(chromedp.SendKeys("#produce [name=key]", "a\r"))
	b.holds(`document.activeElement.name === "value"`)
	b.do(chromedp.Click("#produce [name=tombstone]"))
	b.press("#produce", "Produce")
	b.holds(find("#record-0") + " && !" + find("#produce [name=tombstone]") + ".checked")
	b.do(chromedp.SendKeys("#produce [name=value]", "1"))
	x, y := b.centre("#produce button")
	b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y))
	b.holds(find("#record-1") + " && " + find("#produce button:not([aria-disabled])"))
	b.values("[a= a=1]")

	b.visit(b.URL() + "/topics/orders/0")
	b.do(chromedp.SendKeys("#produce [name=key]", "a"), chromedp.Click("#produce [name=tombstone]"))
	b.mentions("#produce output", "in partition 1, not 0")
	b.press("#produce", "Produce")
	b.mentions("#question[open]", "in partition 1, not 0")
	b.do(chromedp.KeyEvent("\r")) // Cancel has the focus.
	b.holds(`document.activeElement.textContent === "Produce"`)
	b.values("[a= a=1]")
}

func TestASecondClickOnKillStartsNothingAndTheFocusStays(t *testing.T) {
	b := open(t, lab.Options{Brokers: 3}, "orders:1:3", "/")
	x, y := b.centre("#power-1 button")
	b.do(chromedp.MouseClickXY(x, y))
	time.Sleep(400 * time.Millisecond) // A person's second click.
	b.do(chromedp.MouseClickXY(x, y))
	b.mentions("#power-1 button:not([aria-disabled])", "start")
	b.holds(`document.activeElement === ` + find("#power-1 button"))
	b.reads("#bootstrap", b.Addrs()[1]+","+b.Addrs()[2])
	if state := b.Status(b.ctx).Nodes[0].Broker; state != lab.Stopped {
		t.Errorf("node 1 is %s", state)
	}
}

func TestFromAnEmptyPageToFindingEditingAndDeleting(t *testing.T) {
	b := newTab(t)
	b.Cluster = lab.New(t, lab.Options{})
	b.visit(b.URL())
	b.do(chromedp.SendKeys("#create [name=name]", "orders\r"))
	b.mentions("#topics table", "orders")
	for i := range 120 {
		b.produce(lab.Record{Key: fmt.Append(nil, i), Value: fmt.Appendf(nil, `{"item":"tea %d"}`, i)})
	}
	b.visit(b.URL() + "/topics/orders/records")
	b.do(chromedp.SendKeys("#filter [name=contains]", "tea 7\"\r"))
	b.mentions("#records h2", "1 record ")
	b.reads("#live", "live")
	b.produce(lab.Record{Value: []byte(`tea 7"`)})
	b.mentions("#records h2", "2 records")
	b.do(chromedp.Click("#pause"))
	b.mentions("#live", "stopped at")

	b.do(chromedp.Click("#record-0-7 a"))
	b.reads("#record .value pre", "{\n  \"item\": \"tea 7\"\n}")
	b.reads("#live", "live")
	b.holds(find("#produce [name=value]") + `.select() ?? true`)
	b.do(chromedp.SendKeys("#produce [name=value]", "coffee"))
	b.reads("#produce code", `printf '%s\n' coffee | minikafka produce --partition 0 --key=7 orders`)
	b.press("#produce", "Produce")
	b.mentions("#outcome", "at offset 121")

	b.visit(b.URL() + "/topics/orders")
	b.do(chromedp.SendKeys("#alter [name=settings]", "retention.ms=1"))
	b.mentions("#alter output", "orders-0 loses offsets 0–121")
	b.press("#alter", "Apply")
	b.agree("minikafka explain --with=retention.ms=1 orders")
	b.mentions("#unset-retention\\.ms", "--delete-config=retention.ms")
	b.press("#delete", "delete")
	b.agree("deletes orders")
	b.mentions("#topics", "There are no topics yet")
}
