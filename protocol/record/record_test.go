package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

const now = 1_700_000_000_000

var codecs = []Codec{None, Gzip, Snappy, LZ4, Zstd}

func lenient() *Rules {
	return &Rules{
		NowMs: now, MaxBatchBytes: 1 << 30, MaxRecordBytes: 1 << 30, MaxBeforeMs: math.MaxInt64, MaxAfterMs: math.MaxInt64,
	}
}

func sample(count, valueBytes int) Batch {
	var b Builder
	for i := range count {
		b.Add(now+int64(i%7), fmt.Append(nil, i), make([]byte, valueBytes), Header{Key: "h", Value: []byte("v")})
	}
	return b.Build()
}

func compressed(b Batch, codec Codec) Batch {
	rules := lenient()
	rules.Reencode, rules.Compression = true, Compression{Codec: codec}
	b, err := Validate(b, rules)
	if err != nil {
		panic(err)
	}
	return b
}

// withBody gives a batch other bytes after its header, with a true length and CRC.
func withBody(b Batch, codec Codec, body []byte) Batch {
	b = slices.Concat(b[:HeaderBytes], body)
	*b.flags() = *b.flags()&^codecBits | byte(codec)
	b.putInt32(atLength, int32(len(b)-lengthEnd))
	b.seal()
	return b
}

func describe(offset, timestamp int64, key, value []byte, headers []Header) string {
	return fmt.Sprintf("%d %d %#v %#v %#v", offset, timestamp, key, value, headers)
}

func TestWhatIsBuiltReadsBackAlikeHereAndInAClient(t *testing.T) {
	nullable := rapid.OneOf(rapid.Just([]byte(nil)), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) []byte {
		return append([]byte{}, b...)
	}))
	rapid.Check(t, func(t *rapid.T) {
		var builder Builder
		var want, ours, theirs []string
		for i := range rapid.Int64Range(1, 5).Draw(t, "count") {
			key, value, at := nullable.Draw(t, "key"), nullable.Draw(t, "value"), rapid.Int64Range(0, 2*now).Draw(t, "time")
			var headers []Header
			for range rapid.IntRange(0, 2).Draw(t, "headers") {
				headers = append(headers, Header{rapid.String().Draw(t, "name"), nullable.Draw(t, "header")})
			}
			builder.Add(at, key, value, headers...)
			want = append(want, describe(i, at, key, value, headers))
		}
		b := compressed(builder.Build(), rapid.SampledFrom(codecs).Draw(t, "codec"))

		s := b.Scan()
		defer s.Close()
		for r := &s.Record; s.Next(); {
			ours = append(ours, describe(int64(r.Offset), r.Timestamp, r.Key, r.Value, slices.Collect(r.Headers())))
		}
		fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{},
			&kmsg.FetchResponseTopicPartition{RecordBatches: b}, kgo.DefaultDecompressor(), nil)
		for _, r := range fetched.Records {
			var headers []Header
			for _, h := range r.Headers {
				headers = append(headers, Header(h))
			}
			theirs = append(theirs, describe(r.Offset, r.Timestamp.UnixMilli(), r.Key, r.Value, headers))
		}
		if s.Err() != nil || !slices.Equal(ours, want) || !slices.Equal(theirs, want) {
			t.Fatalf("wrote %v\nread %v (%v)\nthe client read %v (%v)", want, ours, s.Err(), theirs, fetched.Err)
		}
	})
}

func TestValidateRefuses(t *testing.T) {
	good := sample(3, 10)
	changed := func(at int, value int32) Batch {
		b := slices.Clone(good)
		b.putInt32(at, value)
		b.seal()
		return b
	}
	var idempotent Builder
	idempotent.SetProducer(1, 0, NoSequence)
	idempotent.Add(now, nil, nil)
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"nothing":           {nil, ErrInvalid},
		"half a batch":      {good[:len(good)-1], ErrInvalid},
		"two batches":       {slices.Concat(good, good), ErrInvalid},
		"a wrong CRC":       {append(slices.Clone(good[:len(good)-1]), 9), ErrCorrupt},
		"a negative length": {changed(atLength, -1), ErrCorrupt},
		"a base offset":     {changed(atBaseOffset, 1), ErrInvalid},
		"a wrong count":     {changed(atCount, 2), ErrInvalid},
		"a marker":          {Marker{}.Batch(now), ErrInvalid},
		"no sequence":       {idempotent.Build(), ErrInvalid},
		"extra bytes":       {withBody(good, None, append(slices.Clone(good[HeaderBytes:]), 0)), ErrInvalid},
		"an unknown codec":  {withBody(good, 5, good[HeaderBytes:]), ErrInvalid},
		"a lying snappy":    {withBody(good, Snappy, binary.AppendUvarint(nil, 1<<30)), ErrInvalid},
	} {
		if _, err := Validate(c.data, lenient()); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestRecordsThatBreakARuleAreNamed(t *testing.T) {
	var b Builder
	b.Add(now-11, []byte("too old"), nil)
	b.Add(now-10, nil, nil)
	b.Add(NoTimestamp, []byte("no time"), nil)
	b.Add(math.MinInt64, []byte("would overflow"), nil)
	rules := lenient()
	rules.NeedKeys, rules.MaxBeforeMs = true, 10
	_, err := Validate(b.Build(), rules)
	var refusal *RecordsError
	if !errors.As(err, &refusal) || !errors.Is(err, ErrInvalidTimestamp) {
		t.Fatalf("got %v", err)
	}
	var blamed []int32
	for _, r := range refusal.Records {
		blamed = append(blamed, r.Index)
	}
	if !slices.Equal(blamed, []int32{0, 1, 3}) {
		t.Errorf("blamed %v", blamed)
	}
}

func TestValidateCorrectsTheMaxTimestampOrStampsItsOwn(t *testing.T) {
	for logAppendTime, want := range map[bool]int64{false: now + 2, true: now} {
		b, rules := sample(3, 1), lenient()
		b.putInt64(atMaxTimestamp, 5)
		b.seal()
		rules.LogAppendTime = logAppendTime
		b, err := Validate(b, rules)
		if err != nil || b.CheckCRC() != nil || b.MaxTimestamp() != want || b.IsLogAppendTime() != logAppendTime {
			t.Errorf("LogAppendTime %v: got %v, %x", logAppendTime, err, b)
		}
	}
}

func TestAHugeCompressedRecordIsCheckedInLittleMemoryOrRefusedByTheLimit(t *testing.T) {
	const valueBytes = 32 << 20
	huge := sample(1, valueBytes)
	for _, codec := range codecs[1:] {
		b, rules := compressed(huge, codec), lenient()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Validate(b, rules)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > valueBytes/4 {
			t.Errorf("%v: got %v after allocating %d bytes", codec, err, used)
		}
		rules.MaxRecordBytes = valueBytes
		if _, err := Validate(b, rules); !errors.Is(err, ErrInvalid) {
			t.Errorf("%v over the limit: got %v", codec, err)
		}
		rules = lenient()
		rules.Reencode, rules.MaxBatchBytes = true, 4<<20
		if _, err := Validate(b, rules); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%v stored uncompressed: got %v", codec, err)
		}
	}
}

func TestARewrittenBatchKeepsOffsetsAndTimesUnderItsHorizon(t *testing.T) {
	original := compressed(sample(3, 1), Gzip)
	original.SetBaseOffset(10)
	var w Rewriter
	w.Begin(original, now+1e6)
	s := original.Scan()
	for s.Next() {
		if s.Record.Offset == 11 {
			w.Add(&s.Record)
		}
	}
	s.Close()
	b, err := w.Finish()
	if horizon, _ := b.DeleteHorizon(); err != nil || horizon != now+1e6 || b.LastOffset() != 12 || b.Codec() != Gzip {
		t.Fatalf("got %v, %x", err, b)
	}
	s = b.Scan()
	defer s.Close()
	if !s.Next() || s.Record.Offset != 11 || s.Record.Timestamp != now+1 || s.Next() || s.Err() != nil {
		t.Errorf("got %+v, %v", s.Record, s.Err())
	}
}

func TestAMarkerReadsBack(t *testing.T) {
	want := Marker{ProducerID: 5, ProducerEpoch: 6, CoordinatorEpoch: 7, Commit: true}
	if got, err := want.Batch(now).Marker(); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

// FuzzValidate seals its input, or the CRC would turn nearly all of it away. What is accepted must read back whole.
func FuzzValidate(f *testing.F) {
	for _, codec := range codecs {
		f.Add(uint8(codec), uint8(3), []byte(compressed(sample(3, 20), codec)[HeaderBytes:]))
	}
	f.Fuzz(func(t *testing.T, codec, count uint8, body []byte) {
		b, err := Validate(withBody(sample(max(int(count), 1), 0), Codec(codec&codecBits), body), lenient())
		if err != nil {
			return
		}
		s := b.Scan()
		defer s.Close()
		var next Offset
		for ; s.Next() && s.Record.Offset == next; next++ {
			_ = slices.Collect(s.Record.Headers())
		}
		if first, rest, _ := Cut(b); s.Err() != nil || next != b.NextOffset() || b.CheckCRC() != nil ||
			!bytes.Equal(first, b) || len(rest) > 0 {
			t.Errorf("accepted %x, which reads up to offset %d: %v", b, next, s.Err())
		}
	})
}

func BenchmarkValidate(b *testing.B) {
	for _, codec := range codecs {
		b.Run(codec.String(), func(b *testing.B) {
			batch, rules := sample(140, 100), lenient()
			b.SetBytes(int64(len(batch)))
			batch = compressed(batch, codec)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Validate(batch, rules); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The verdicts are those of Kafka 4.4, whose consumers must be able to read what it takes.
func TestJoinedStreamsAndTrailingBytesAreJudgedAsKafkaDoes(t *testing.T) {
	good := sample(20, 10)
	records := good[HeaderBytes:]
	pack := func(codec Codec, data []byte) []byte {
		var out bytes.Buffer
		w, _ := Compression{Codec: codec}.encoder()
		w.Reset(&out)
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	}
	for codec, takes := range map[Codec]struct{ joined, trailing bool }{
		Gzip: {true, true}, Snappy: {true, false}, LZ4: {false, true}, Zstd: {true, false},
	} {
		joined := slices.Concat(pack(codec, records[:100]), pack(codec, records[100:]))
		if _, err := Validate(withBody(good, codec, joined), lenient()); (err == nil) != takes.joined {
			t.Errorf("%v in two streams: got %v", codec, err)
		}
		trailing := append(pack(codec, records), "some more bytes"...)
		if _, err := Validate(withBody(good, codec, trailing), lenient()); (err == nil) != takes.trailing {
			t.Errorf("%v with trailing bytes: got %v", codec, err)
		}
	}
}
