package quota

import (
	"math"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTheMostSpecificOfTheEightQuotasApplies(t *testing.T) {
	steps := []struct{ setFor, sharedBy Entity }{
		{"user=u&client-id=c", "user=u&client-id=c"}, {"user=u&client-id", "user=u&client-id=c"}, {"user=u", "user=u"},
		{"user&client-id=c", "user=u&client-id=c"}, {"user&client-id", "user=u&client-id=c"}, {"user", "user=u"},
		{"client-id=c", "client-id=c"}, {"client-id", "client-id=c"},
	}
	table := Table{"user=other": {ProduceBytes: 99}}
	for i, step := range steps {
		table[step.setFor] = map[string]float64{ProduceBytes: float64(i + 1), FetchBytes: 50}
	}
	for i, step := range steps {
		if got, want := Find(table, ProduceBytes, "u", "c"), (Limit{ProduceBytes, float64(i + 1), step.sharedBy}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		delete(table[step.setFor], ProduceBytes) // Its other key must not stand in the way.
	}
	if got := Find(table, ProduceBytes, "u", "c"); got != (Limit{}) {
		t.Errorf("with none left, got %v", got)
	}
}

func TestAnyNameSurvivesAnEntity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.Ptr(rapid.OneOf(rapid.String(), rapid.Just("a&client-id=%")), true)
		parts := []Part{{User, name.Draw(t, "user")}, {ClientID, name.Draw(t, "client")}}
		if got := PartsOf(EntityOf(parts...)); !reflect.DeepEqual(got, parts) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestAClientThatRestsAsItIsToldKeepsToItsQuota(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m Meters
		l, w := Limit{ProduceBytes, rapid.Float64Range(1e3, 1e6).Draw(t, "rate"), "user"}, Windows{11, time.Second}
		began, step := time.Unix(0, 0), l.PerSecond/float64(rapid.IntRange(2, 20).Draw(t, "requests a second"))
		if rest := m.Use(l, w, 10*l.PerSecond, began); rest != 0 {
			t.Fatalf("ten seconds' worth at once costs a rest of %v", rest)
		}
		now, used := began, 0.0
		for now.Sub(began) < 5*time.Minute {
			used, now = used+step, now.Add(m.Use(l, w, step, now)+time.Millisecond)
		}
		if share := used / now.Sub(began).Seconds() / l.PerSecond; math.Abs(share-1) > 0.15 {
			t.Fatalf("it got %.2f of its quota", share)
		}
	})
}

func TestABucketMayBeOverdrawnAndFillsAgain(t *testing.T) {
	var b Bucket
	at := func(s int64) time.Time { return time.Unix(s, 0) }
	for i, c := range []struct {
		amount float64
		now    time.Time
		want   time.Duration
	}{{20, at(0), 0}, {6, at(0), 3 * time.Second}, {0, at(2), time.Second}, {0, at(3), 0}, {22, at(999), time.Second}} {
		if got := b.Take(2, 10*time.Second, c.amount, c.now); got != c.want {
			t.Errorf("step %d: overdrawn for %v, want %v", i, got, c.want)
		}
	}
}
