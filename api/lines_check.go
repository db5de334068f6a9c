package api

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// LineCount sums up a file of records, without those that are marked as aborted.
type LineCount struct {
	Records     int
	Partitions  int32 // How many its lines need.
	NamesSchema bool  // Some line has JSON that must be encoded.
}

// Add counts one more.
func (c *LineCount) Add(r *Record) {
	c.Records++
	c.NamesSchema = c.NamesSchema || r.NamesSchema()
	if r.Partition != nil {
		c.Partitions = max(c.Partitions, min(*r.Partition, math.MaxInt32-1)+1)
	}
}

// CheckLines finds the mistake that ReadLines would, in far less time. Now and then it tells show how many records it
// has seen, from any goroutine.
func CheckLines(ctx context.Context, file *io.SectionReader, show func(records int64)) (LineCount, error) {
	var seen atomic.Int64
	count := func(records int64) { show(seen.Add(records)) }
	if middle := lineNearMiddle(file); middle > 0 {
		var first, second checkedPart
		var both sync.WaitGroup
		both.Go(func() { first = checkPart(ctx, io.NewSectionReader(file, 0, middle), count) })
		both.Go(func() { second = checkPart(ctx, io.NewSectionReader(file, middle, file.Size()-middle), count) })
		both.Wait()
		if first.err == nil && second.err == nil && first.topic == second.topic {
			return LineCount{
				Records: first.Records + second.Records, Partitions: max(first.Partitions, second.Partitions),
				NamesSchema: first.NamesSchema || second.NamesSchema,
			}, nil
		}
		seen.Store(0) // The cut may have gone through a record, and only the whole file tells a mistake's line.
	}
	whole := checkPart(ctx, io.NewSectionReader(file, 0, file.Size()), count)
	return whole.LineCount, whole.err
}

// lineNearMiddle is where a line begins with a brace, or 0 in a file that is not worth checking in halves.
func lineNearMiddle(file *io.SectionReader) int64 {
	const windowBytes = 64 << 10
	if file.Size() < 4*windowBytes {
		return 0
	}
	window := make([]byte, windowBytes)
	n, _ := file.ReadAt(window, file.Size()/2) // The check meets an error again.
	at := bytes.Index(window[:n], []byte("\n{"))
	if at < 0 {
		return 0
	}
	return file.Size()/2 + int64(at) + 1
}

type checkedPart struct {
	LineCount
	topic string
	err   error
}

func checkPart(ctx context.Context, input io.Reader, count func(records int64)) (part checkedPart) {
	const step = 1000
	reader := lineReader{now: time.Now(), skim: true}
	for line, err := range reader.lines(input) {
		part.err = cmp.Or(err, ctx.Err())
		if part.err != nil {
			break
		}
		if line.Aborted {
			continue
		}
		part.Add(&line.Record)
		if part.Records%step == 0 {
			count(step)
		}
	}
	part.topic = reader.firstTopic
	return part
}
