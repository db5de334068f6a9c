package quorum

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/raft"
)

// checkedLog stores a checksum with each entry, in the field that Raft leaves to its users. Bolt has none of its own.
// An entry that an earlier minikafka wrote has no checksum, and is taken as it is.
type checkedLog struct{ raft.LogStore }

func checksum(entry *raft.Log) []byte {
	be := binary.BigEndian
	header := append(be.AppendUint64(be.AppendUint64(nil, entry.Index), entry.Term), byte(entry.Type))
	return be.AppendUint32(nil, crc32.Update(crc32.ChecksumIEEE(header), crc32.IEEETable, entry.Data))
}

func (l checkedLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l checkedLog) StoreLogs(entries []*raft.Log) error {
	sealed := make([]*raft.Log, len(entries))
	for i, entry := range entries {
		sealed[i] = new(*entry)
		sealed[i].Extensions = checksum(entry)
	}
	return l.LogStore.StoreLogs(sealed)
}

func (l checkedLog) GetLog(index uint64, entry *raft.Log) error {
	*entry = raft.Log{}
	if err := l.LogStore.GetLog(index, entry); err != nil {
		return err
	}
	if entry.Index != index || len(entry.Extensions) > 0 && !bytes.Equal(entry.Extensions, checksum(entry)) {
		return fmt.Errorf("entry %d does not match its checksum", index)
	}
	entry.Extensions = nil
	return nil
}
