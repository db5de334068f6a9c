package reading

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

func TestACursorSurvivesItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := cursor{begun: true, topic: metadata.NewUUID(), sinceMs: rapid.Int64().Draw(t, "since"), next: map[int32]record.Offset{}}
		for index, offset := range rapid.MapOf(rapid.Int32Min(0), rapid.Int64Min(1)).Draw(t, "next") {
			want.next[index] = record.Offset(offset)
		}
		if got, err := parseCursor(want.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}
