package broker

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/internal/testkit/seeds"
	"github.com/minikafka/minikafka/protocol"
)

// FuzzMetadata has a controller send broker 2 a snapshot and then an entry. The broker may refuse them and stop.
// If it takes them, it must serve requests without a panic, and write nothing outside its folder.
func FuzzMetadata(f *testing.F) {
	apis := new(Broker).apis()
	snapshot, entries := seeds.Metadata(sampleTopicID)
	for i := range apis {
		f.Add(snapshot, entries[i%len(entries)], uint8(i))
	}
	f.Add([]byte(strings.ReplaceAll(string(snapshot), `"t"`, `"../t"`)), entries[0], uint8(0))
	f.Fuzz(func(t *testing.T, snapshot, entry []byte, which uint8) {
		if _, err := metadata.DecodeImage(snapshot); err != nil {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			f, files := &fixture{T: t, network: fake.NewNetwork()}, fake.NewDisk()
			f.playController(snapshot, entry)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			node, err := Start(ctx, Options{
				FS: files, Network: f.network.Host(fakeHost(2)), Logger: slog.New(bugWatch{t}),
				Config: must(config.New(map[string]string{
					"node.id": "2", "process.roles": "broker", "log.dirs": "/data", "listeners": "PLAINTEXT://127.0.0.2:9092",
					"controller.listener.names": "CONTROLLER", "controller.quorum.voters": "1@127.0.0.1:9093",
				})),
			})
			if err != nil {
				return
			}
			defer func() { _ = node.Kill() }()
			synctest.Wait()
			f.exchange(2, unsized(&kmsg.MetadataRequest{Version: 12}))
			f.exchange(2, unsized(produceRequest(0, 10)))
			a := apis[int(which)%len(apis)]
			f.exchange(2, unsized(sample(a, a.maxVersion)))
			if root := must(files.ReadDir("/")); len(root) != 1 {
				t.Errorf("the root folder holds %v", root)
			}
		})
	})
}

// playController registers any broker, sends it the snapshot and then the entry, and refuses admin requests.
func (f *fixture) playController(snapshot, entry []byte) {
	socket := must(f.network.Host(fakeHost(1)).Listen("127.0.0.1:9093"))
	f.Cleanup(func() { _ = socket.Close() })
	news := make(chan map[string]any, 2)
	news <- map[string]any{"snapshot": snapshot}
	news <- map[string]any{"entries": []map[string]any{{"index": 2, "data": entry}}}
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			go answerAsController(f.Context(), conn, news)
		}
	}()
}

func answerAsController(ctx context.Context, conn net.Conn, news <-chan map[string]any) {
	defer conn.Close()
	reader := protocol.NewReader(conn, protocol.NewBudget(1<<20), func(kmsg.Key) int { return 1 << 20 }, func(error) {})
	defer reader.Release()
	for frame, err := reader.Next(ctx); err == nil; frame, err = reader.Next(ctx) {
		header, body, _ := protocol.ParseHeader(frame)
		var req struct {
			Follow bool
			Admin  json.RawMessage
		}
		_ = json.Unmarshal(body, &req)
		resp := map[string]any{"brokerEpoch": 1, "index": 1, "sessionMs": 9000}
		if req.Admin != nil {
			resp["code"] = kerr.PolicyViolation.Code
		} else if req.Follow {
			select {
			case resp = <-news:
			case <-ctx.Done():
				return
			}
		}
		answer := &protocol.Private{API: header.Key, Body: must(json.Marshal(resp))}
		_, _ = conn.Write(protocol.AppendResponse(nil, header.CorrelationID, answer))
	}
}
