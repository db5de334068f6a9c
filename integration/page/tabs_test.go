//go:build long

package page

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func TestButtonsWorkAndEveryPageFollowsWithNineInView(t *testing.T) {
	first := open(t, lab.Options{}, "orders", "/topics/orders/records")
	tabs := []tab{first}
	for range 8 {
		next := first
		ctx, cancel := chromedp.NewContext(first.ctx)
		t.Cleanup(cancel)
		next.ctx = ctx
		next.visit(first.URL() + "/topics/orders/records")
		tabs = append(tabs, next)
	}
	last := tabs[len(tabs)-1]
	last.do(chromedp.SendKeys("#produce [name=value]", "seen everywhere\r"))
	last.mentions("#outcome", "at offset 0")
	for _, b := range tabs {
		b.holds("!document.hidden")
		b.mentions("#records", "seen everywhere")
		b.reads("#live", "live")
	}
}

func TestAStoppedPageStaysStoppedWhenItIsPaged(t *testing.T) {
	b := open(t, lab.Options{Trace: true}, "orders", "/trace?api=Produce")
	producer, err := kgo.NewClient(kgo.SeedBrokers(b.Addrs()...), kgo.ProducerLinger(0))
	b.must(err)
	t.Cleanup(producer.Close)
	send := func(count int) {
		for range count {
			b.must(producer.ProduceSync(b.ctx, &kgo.Record{Topic: "orders"}).FirstErr())
		}
	}
	send(60)
	b.mentions("#requests h2", "60 requests")
	b.do(chromedp.Click("#pause"))
	send(5)
	b.do(chromedp.Click("#requests .pager a"))
	b.mentions("#requests .pager", "51–60 of 60")
	b.reads("#live", "stopped")
	b.do(chromedp.Click("#pause"))
	b.mentions("#requests .pager", "51–65 of 65")

	b.visit(b.URL() + "/topics/orders/records")
	b.do(chromedp.Click("#pause"), chromedp.Click("#records [rel=next]"))
	b.mentions("#records h2", "15 records")
	b.reads("#live", "stopped")
}
