package bulk

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/api"
)

func readAll(data []byte) (records []api.Record, _ error) {
	for r, err := range Records(data) {
		if err != nil {
			return records, err
		}
		records = append(records, *r)
	}
	return records, nil
}

func TestARecordHasTheBytesThatTheReferenceGives(t *testing.T) {
	r := api.Record{
		Key: api.Bytes("k"), Headers: []api.Header{{Key: "h", Value: api.Bytes{}}}, Partition: new(int32(1)),
		TimestampMs: new(int64(2)), Offset: 3, Line: 4, KeySchemaID: 5, ValueSchemaID: 6, Aborted: true, ValueError: "e",
	}
	const want = "0000004c 17 00000001 0000000000000002 0000000000000003 00000004 00000005 00000006 00000001 ffffffff 00000001 " +
		"6b 00000001 68 00000000 00000000 00000000 00000000 00000001 65"
	if got := hex.EncodeToString(Append(nil, &r)); got != strings.ReplaceAll(want, " ", "") {
		t.Error(got)
	}
}

func TestRecordsComeBackAsTheyWentInAndACutIsNoticed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Make[api.Record](), 1, 4).Draw(t, "records")
		var data []byte
		for i := range want {
			want[i].Line = int(int32(want[i].Line))
			if len(want[i].Headers) == 0 {
				want[i].Headers, want[i].Value = nil, nil
			}
			data = Append(data, &want[i])
		}
		if got, err := readAll(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
		cut := data[:rapid.IntRange(0, len(data)).Draw(t, "cut")]
		count, sizeBytes, _ := Whole(cut)
		if got, err := readAll(cut); len(got) != count || (err == nil) != (sizeBytes == len(cut)) {
			t.Fatalf("%d whole records in %d of %d bytes, and %d are read: %v", count, sizeBytes, len(cut), len(got), err)
		}
	})
}

func FuzzRecords(f *testing.F) {
	f.Add(Append(nil, &api.Record{Key: api.Bytes("k"), Headers: []api.Header{{Key: "h"}}, KeyError: "e"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _ := readAll(data)
		if count, _, _ := Whole(data); len(records) > count {
			t.Fatalf("%d records are read of %d whole ones", len(records), count)
		}
	})
}
