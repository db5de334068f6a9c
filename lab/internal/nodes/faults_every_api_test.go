package nodes_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/protocol"
)

// oneOfEach gives every list in a request one element.
func oneOfEach(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Slice && v.CanSet():
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		oneOfEach(v.Index(0))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			oneOfEach(field)
		}
	}
}

func TestAnErrorCanBeInjectedIntoEveryAPI(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	conn, err := network.OS{}.Dial(f.Ctx, f.Addrs()[0])
	f.Must(err)
	client := protocol.NewClient(conn, "app")
	defer client.Close()
	versions, err := client.Do(f.Ctx, &kmsg.ApiVersionsRequest{})
	f.Must(err)
	served := versions.(*kmsg.ApiVersionsResponse).ApiKeys
	labtest.Same(t, "APIs", len(served), len(broker.APIs()))
	for _, api := range served {
		name := strings.Replace(kmsg.NameForKey(api.ApiKey), "PartitionAssignments", "PartitionReassignments", 1)
		f.Inject(lab.Fault{API: name, Error: "POLICY_VIOLATION", Count: 1})
		req := kmsg.RequestForKey(api.ApiKey)
		req.SetVersion(api.MaxVersion)
		oneOfEach(reflect.ValueOf(req).Elem())
		if produce, ok := req.(*kmsg.ProduceRequest); ok {
			produce.Acks = -1
		}
		resp, err := client.Do(f.Ctx, req)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		text, err := json.Marshal(resp)
		f.Must(err)
		if !strings.Contains(string(text), fmt.Sprint(`"ErrorCode":`, kerr.PolicyViolation.Code)) {
			t.Errorf("%s answered %s", name, text)
		}
	}
}
