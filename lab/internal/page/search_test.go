package page_test

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

// searched follows a live page until its search is done.
func searched(tb testing.TB, address string) string {
	tb.Helper()
	body := get(tb, address, "text/event-stream")
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			tb.Fatal(err)
		} else if strings.Contains(line, "All searched") {
			return strings.ReplaceAll(line, `\"`, `"`)
		}
	}
}

func get(tb testing.TB, address, accept string) io.ReadCloser {
	tb.Helper()
	req, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, address, nil)
	if err != nil {
		tb.Fatal(err)
	}
	req.Header.Set("Accept", accept)
	resp, err := http.DefaultClient.Do(req)
	if err != nil || resp.StatusCode != http.StatusOK {
		tb.Fatal(address, resp, err)
	}
	return resp.Body
}

func TestPagingASearchMeetsEachMatchOnceInTimeOrderWhateverTheTimestamps(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders:5")
	random, began := rand.New(rand.NewPCG(1, 2)), time.Now().Add(-time.Hour).UnixMilli()
	var records, all []lab.Record
	for i := range int64(400) { // They mostly rise, with ties, and some are far out of order.
		stamp := began + i/3
		if random.IntN(10) == 0 {
			stamp = began + random.Int64N(200)
		}
		records = append(records, lab.Record{
			Key: lab.Bytes(fmt.Sprint(i % 3)), Value: lab.Bytes(fmt.Sprint("v", i)), TimestampMs: &stamp,
			Partition: new(random.Int32N(4)), Headers: []lab.Header{{Key: "odd", Value: lab.Bytes(fmt.Sprint(i%2 == 1))}},
		})
	}
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", records...)))
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{}) {
		f.Must(err)
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b lab.Record) int { return cmp.Compare(*a.TimestampMs, *b.TimestampMs) })
	from := time.UnixMilli(began + 70).UTC()
	for query, fits := range map[string]func(lab.Record) bool{
		"":                func(lab.Record) bool { return true },
		"oldest=on&key=1": func(r lab.Record) bool { return string(r.Key) == "1" },
		"contains=v1":     func(r lab.Record) bool { return r.Value[1] == '1' },
		"header=odd%3Dtrue&partition=2": func(r lab.Record) bool {
			return *r.Partition == 2 && string(r.Headers[0].Value) == "true"
		},
		"oldest=on&time=" + from.Format("2006-01-02+15:04:05.000"): func(r lab.Record) bool {
			return *r.TimestampMs >= from.UnixMilli()
		},
	} {
		var got, want []string
		for _, r := range all {
			if fits(r) {
				want = append(want, fmt.Sprint(*r.Partition, "-", r.Offset))
			}
		}
		if !strings.Contains(query, "oldest") {
			slices.Reverse(want)
		}
		for link := []string{"", "?" + query}; link != nil; {
			source := searched(t, f.URL()+"/topics/orders/records"+html.UnescapeString(link[1]))
			for _, row := range regexp.MustCompile(`id="record-([\d-]+)"`).FindAllStringSubmatch(source, -1) {
				got = append(got, row[1])
			}
			link = regexp.MustCompile(`href="([^"]*)" rel="next"`).FindStringSubmatch(source)
		}
		labtest.Same(t, query, got, want)
		labtest.Same(t, "the lines of "+query, strings.Count(f.Source("/topics/orders/records.jsonl?"+query, 200), "\n"), len(want))
	}
}

func TestALiveSearchForgetsWhatIsDeletedAndShowsWhatComes(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders:2")
	f.Put("orders", "a=old")
	resp := f.Browse("/topics/orders/records", "text/event-stream")
	defer resp.Body.Close()
	lines := bufio.NewReader(resp.Body)
	await := func(present, absent string) {
		for line := ""; !strings.Contains(line, present) || strings.Contains(line, absent); {
			var err error
			line, err = lines.ReadString('\n')
			f.Must(err)
		}
	}
	await(">old<", ">new<")
	f.Skip(8 * labtest.Day)
	f.Put("orders", "a=new")
	await(">new<", ">old<")
	f.Must(f.DeleteTopic(f.Ctx, "orders"))
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders"}))
	f.Put("orders", "a=reborn")
	await(">reborn<", ">new<")
}

// BenchmarkPage times each page's answer, and whole searches, with a million records in 10,000 partitions and in 4.
func BenchmarkPage(b *testing.B) {
	for _, partitions := range []int32{10_000, 4} {
		b.Run(fmt.Sprint(partitions, "-partitions"), func(b *testing.B) {
			c := withAMillionRecords(b, partitions)
			for _, page := range [][2]string{
				{"cluster", "/"}, {"topic", "/topics/orders"}, {"partition", "/topics/orders/0"},
				{"record", "/topics/orders/0/7"}, {"newest", "/topics/orders/records"},
				{"search-begun", "/topics/orders/records?key=7"},
			} {
				b.Run(page[0], func(b *testing.B) {
					for b.Loop() {
						body := get(b, c.URL()+page[1], "text/html")
						if _, err := io.Copy(io.Discard, body); errors.Join(err, body.Close()) != nil {
							b.Fatal(err)
						}
					}
				})
			}
			b.Run("search-done", func(b *testing.B) {
				for b.Loop() {
					if !strings.Contains(searched(b, c.URL()+"/topics/orders/records?key=7"), `id="record-0-7"`) {
						b.Fatal("the search missed its record")
					}
				}
			})
		})
	}
}

func withAMillionRecords(b *testing.B, partitions int32) *lab.Cluster {
	b.Helper()
	const records = 1_000_000
	c := lab.New(b, lab.Options{
		Topics: []lab.Topic{{Name: "orders", Partitions: partitions}}, Logger: slog.New(slog.DiscardHandler),
	})
	batch := make([]lab.Record, 100)
	for i := range records / len(batch) {
		for j := range batch {
			n := i*len(batch) + j
			batch[j] = lab.Record{
				Key: lab.Bytes(fmt.Sprint(n)), Value: fmt.Appendf(nil, `{"order":%d,"note":"%070d"}`, n, 0),
				Partition: new(int32(i) % partitions),
			}
		}
		if _, err := c.Produce(b.Context(), "orders", batch...); err != nil {
			b.Fatal(err)
		}
	}
	return c
}
