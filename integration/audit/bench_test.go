//go:build unix && long

package audit

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// BenchmarkAudit writes ready-made batches of 100-byte records, one at a time, with the audit off and on.
func BenchmarkAudit(b *testing.B) {
	for _, keys := range []int{0, 10_000} {
		for _, on := range []bool{false, true} {
			b.Run(fmt.Sprintf("keys=%d/audit=%v", keys, on), func(b *testing.B) {
				c := lab.New(b, lab.Options{Audit: on, Topics: []lab.Topic{{Name: "t"}}, Logger: slog.New(slog.DiscardHandler)})
				conn, err := cluster.Dial(c.Addrs()[0])
				kit.Must(b, err)
				defer conn.Close()
				_, err = conn.Do(&kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "bench", ClientSoftwareVersion: "1"})
				kit.Must(b, err)
				requests := make([]*kmsg.ProduceRequest, 100)
				for i := range requests {
					records := make([]kit.Record, 140) // 16 KiB.
					for j := range records {
						records[j].Value = fmt.Appendf(nil, "%100d", i*140+j)
						if keys > 0 {
							records[j].Key = fmt.Append(nil, "key-", (i*140+j)%keys)
						}
					}
					requests[i] = kit.ProduceRequest("t", 0, -1, kit.Batch(records...))
				}
				b.SetBytes(140 * 100)
				for i := 0; b.Loop(); i++ {
					_, err := conn.Do(requests[i%len(requests)])
					kit.Must(b, err)
				}
			})
		}
	}
}
