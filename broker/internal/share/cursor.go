package share

import "github.com/minikafka/minikafka/protocol/record"

// Cursor reads the records of a log at rising offsets, and holds one batch at a time.
type Cursor struct {
	log     Log
	batch   record.Batch // Nil before the first is read.
	records record.Scanner
	more    bool // records stands at one.
}

// NewCursor reads nothing yet. The caller closes it.
func NewCursor(l Log) *Cursor { return &Cursor{log: l} }

// At gives a record's key and value, which are valid until the next call. Both are nil if it is gone or unreadable.
func (c *Cursor) At(offset int64) (key, value []byte) {
	wanted := record.Offset(offset)
	if c.batch == nil || wanted > c.batch.LastOffset() {
		c.readBatch(offset)
	}
	for c.more && c.records.Record.Offset < wanted {
		c.more = c.records.Next()
	}
	if !c.more || c.records.Record.Offset != wanted {
		return nil, nil
	}
	return c.records.Record.Key, c.records.Record.Value
}

func (c *Cursor) readBatch(offset int64) {
	c.Close()
	found, err := c.log.Read(offset, 0, true, false)
	if err != nil {
		return
	}
	defer found.Release()
	data, err := found.AppendTo(nil)
	if err != nil {
		return
	}
	if batch, err := record.Only(data); err == nil {
		c.batch, c.records = batch, batch.Scan()
		c.more = c.records.Next()
	}
}

// Close gives back the batch.
func (c *Cursor) Close() {
	if c.batch != nil {
		c.records.Close()
	}
	c.batch, c.more = nil, false
}
