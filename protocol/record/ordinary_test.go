package record

import (
	"errors"
	"testing"

	"pgregory.net/rapid"
)

// drawBatch returns a batch whose records may be damaged in a few bytes.
func drawBatch(t *rapid.T) Batch {
	var builder Builder
	field := rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOfN(rapid.Byte(), 0, 80))
	for range rapid.IntRange(1, 8).Draw(t, "records") {
		headers := make([]Header, rapid.IntRange(0, 2).Draw(t, "headers"))
		for i := range headers {
			headers[i] = Header{Key: string(field.Draw(t, "name")), Value: field.Draw(t, "text")}
		}
		builder.Add(now+rapid.Int64Range(-100, 100).Draw(t, "time"), field.Draw(t, "key"), field.Draw(t, "value"), headers...)
	}
	b := builder.Build()
	for range rapid.IntRange(0, 2).Draw(t, "faults") {
		b[rapid.IntRange(HeaderBytes, len(b)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
	}
	return b
}

func TestSkippingStopsAtTheFirstRecordThatReadingWouldObjectTo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawBatch(t)
		o := ordinary{now - rapid.Int64Range(80, 100).Draw(t, "before"), now + 95, rapid.Bool().Draw(t, "needsKey")}
		reader, count, at, newest := b.Scan(), int32(0), HeaderBytes, NoTimestamp
		for r := &reader.Record; reader.Next() && r.Offset == Offset(count) &&
			r.Timestamp >= o.earliest && r.Timestamp <= o.latest && (r.Key != nil || !o.needsKey); count++ {
			at, newest = reader.at, max(newest, r.Timestamp)
		}
		skipper := b.Scan()
		if got := skipper.skipOrdinary(o); got != newest || skipper.at != at || skipper.left != b.Count()-count {
			t.Errorf("skipped to byte %d, with %d records left and the time %d; want byte %d, %d left and %d",
				skipper.at, skipper.left, got, at, b.Count()-count, newest)
		}
	})
}

func TestARecordFarIntoABatchIsBlamedByItsPlaceInEveryCodec(t *testing.T) {
	const count, keyless = 3000, 2500 // Well past the first window.
	var builder Builder
	for i := range count {
		key := []byte("key")
		if i == keyless {
			key = nil
		}
		builder.Add(now, key, make([]byte, 100))
	}
	batch, rules := builder.Build(), lenient()
	rules.NeedKeys = true
	for _, codec := range codecs {
		_, err := Validate(compressed(batch, codec), rules)
		if refusal, _ := errors.AsType[*RecordsError](err); refusal == nil || len(refusal.Records) != 1 ||
			refusal.Records[0].Index != keyless {
			t.Errorf("%v: got %v", codec, err)
		}
	}
}
