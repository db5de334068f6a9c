package record

// ordinary describes a record that needs no second look: it is well formed, comes next in its batch, and breaks none
// of the topic's rules. Nearly all records are so, and passing over them takes far less work than reading them.
type ordinary struct {
	earliest, latest int64 // The timestamps that it may have.
	needsKey         bool
}

// skipOrdinary moves past the ordinary records that are at hand, and returns the newest of their timestamps.
// It refuses nothing: it stops before any other record, and leaves that one to Next.
func (s *Scanner) skipOrdinary(o ordinary) (maxTimestamp int64) {
	if s.err != nil || s.batch.IsLogAppendTime() {
		return NoTimestamp
	}
	run := []byte(s.batch[s.at:])
	if s.decoder != nil { // No record in so short a run can be over the limit.
		run, _ = s.decoder.window.Peek(int(min(int64(s.decoder.window.Buffered()), max(s.maxRecordBytes, 0))))
	}
	maxTimestamp, at := NoTimestamp, 0
	for base, count := s.batch.int64At(atBaseTimestamp), s.batch.Count(); s.left > 0; s.left-- {
		timestampDelta, end := o.measure(run, at, int64(count-s.left))
		timestamp := base + timestampDelta
		if end == failed || timestamp < o.earliest || timestamp > o.latest {
			break
		}
		maxTimestamp, at = max(maxTimestamp, timestamp), end
	}
	if s.decoder != nil {
		_, _ = s.decoder.window.Discard(at) // It cannot fail after Peek.
	} else {
		s.at += at
	}
	return maxTimestamp
}

// measure reads the lengths in the record at a position, and returns where it ends. That is failed unless they add up.
func (o ordinary) measure(run []byte, at int, offsetDelta int64) (timestampDelta int64, end int) {
	length, at := varint(run, at)
	if length <= 0 || length > int64(len(run)-at) {
		return 0, failed
	}
	run = run[:at+int(length)]
	timestampDelta, at = varint(run, at+1)
	delta, at := varint(run, at)
	keyBytes, at := varint(run, at)
	if delta != offsetDelta || keyBytes < 0 && o.needsKey {
		return 0, failed
	}
	valueBytes, at := varint(run, skip(run, at, keyBytes))
	headers, at := varint(run, skip(run, at, valueBytes))
	for ; headers > 0 && at != failed; headers-- {
		if keyBytes, at = varint(run, at); keyBytes < 0 {
			return 0, failed
		}
		valueBytes, at = varint(run, skip(run, at, keyBytes))
		at = skip(run, at, valueBytes)
	}
	if at != len(run) || headers != 0 {
		return 0, failed
	}
	return timestampDelta, at
}

// skip is span without the bytes.
func skip(b []byte, at int, length int64) (next int) {
	if length > int64(len(b)-at) {
		return failed
	}
	return at + int(max(length, 0))
}
