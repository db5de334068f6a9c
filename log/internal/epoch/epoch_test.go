package epoch

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/log/internal/checkpoint"
	"github.com/minikafka/minikafka/protocol/record"
)

func TestEnd(t *testing.T) {
	c := Cache{entries: []entry{{2, 10}, {3, 15}, {6, 40}}}
	for asked, want := range map[record.LeaderEpoch]entry{
		-1: {record.NoLeaderEpoch, record.NoOffset},
		1:  {1, 10}, // Older than the log: it ends where the log begins.
		2:  {2, 15},
		5:  {3, 40}, // This log has nothing of epochs 4 and 5.
		6:  {6, 50},
		7:  {record.NoLeaderEpoch, record.NoOffset},
	} {
		if epoch, end := c.End(asked, 50); (entry{epoch, end}) != want {
			t.Errorf("epoch %d: got %d, %d; want %v", asked, epoch, end, want)
		}
	}
}

func TestAnEpochThatWroteNothingIsReplaced(t *testing.T) {
	c := Cache{entries: []entry{{1, 0}, {2, 5}}}
	c.Assign(3, 5)
	if want := []entry{{1, 0}, {3, 5}}; !slices.Equal(c.entries, want) || !c.Changed {
		t.Errorf("got %+v, want %v", c, want)
	}
}

func TestDecodeRefusesWhatIsNotANumber(t *testing.T) {
	if _, err := Decode([]byte("0\n1\n1 x\n")); !errors.Is(err, checkpoint.ErrMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestAgreesWithAnEpochKeptForEveryOffset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c Cache
		var written []record.LeaderEpoch
		var epoch record.LeaderEpoch
		start, saved := 0, c.Encode()
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				epoch += record.LeaderEpoch(rapid.IntRange(0, 2).Draw(t, "elections"))
				c.Assign(epoch, record.Offset(len(written)))
				written = append(written, epoch)
			},
			"truncate": func(t *rapid.T) {
				written = written[:rapid.IntRange(start, len(written)).Draw(t, "end")]
				c.DropFrom(record.Offset(len(written)))
			},
			"delete": func(t *rapid.T) {
				start = rapid.IntRange(start, len(written)).Draw(t, "start")
				c.DropBefore(record.Offset(start))
			},
			"reopen": func(t *rapid.T) {
				if c.Changed {
					saved = c.Encode()
				}
				var err error
				if c, err = Decode(saved); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				for offset := start; offset < len(written); offset++ {
					if got := c.At(record.Offset(offset)); got != written[offset] {
						t.Fatalf("offset %d: got epoch %d, want %d", offset, got, written[offset])
					}
				}
				if got := c.At(record.Offset(start - 1)); got != record.NoLeaderEpoch {
					t.Fatalf("epoch %d reaches below the log start", got)
				}
			},
		})
	})
}
