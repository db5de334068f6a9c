//go:build long

package page

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/minikafka/minikafka/lab"
)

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
	b.agree("ages the whole cluster by 2d")
	b.mentions("#outcome", "orders: deleted 1 segment")
	b.holds("!" + find(`[data-segment="0"]`) + " && " + find(`[data-segment="1"][data-state=active]`))
	b.mentions("#events", "retention.ms=604800000")
	b.holds("window.loadedOnce && !" + find("#record-0") + " && " + find("#record-1"))
}

func TestTheISRShrinksAfterAKillAndGrowsAgain(t *testing.T) {
	b := open(t, lab.Options{Brokers: 3}, "orders:1:3", "/topics/orders/0")
	inSync := func(count int) { b.holds(fmt.Sprintf(`%s.textContent.split(",").length === %d`, find("#isr"), count)) }
	inSync(3)
	b.press("#power-2", "kill")
	inSync(2)
	b.mentions("#replica-2", "out of sync")
	b.mentions("h1", "under-replicated")
	b.press("#power-2", "start")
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
	b.reads("#produce code", `printf '%s\n' 'it'"'"'s' | minikafka produce --partition 0 --key=k orders`)
	b.do(chromedp.KeyEvent("\r"))
	b.reads("#record-1 .value pre", "it's")
	b.mentions("#outcome", "written to partition 0 at offset 1")
	b.holds("document.documentElement.scrollWidth <= window.innerWidth")
}
