package audit

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"unique"

	"github.com/minikafka/minikafka/protocol/record"
)

// placement is where a key was first written.
type placement struct {
	client            unique.Handle[string]
	offset            int64
	index, partitions int32
}

// tombstone deletes a key that was first written at an earlier offset.
type tombstone struct{ offset, keySince int64 }

// keyed is a record that has a key.
type keyed struct {
	hash      uint64
	offset    int64
	tombstone bool
}

type keyList struct{ all []keyed }

var keyLists = sync.Pool{New: func() any { return new(keyList) }}

func (l *keyList) release() {
	l.all = l.all[:0]
	keyLists.Put(l)
}

// keysOf needs no lock. It skips the changelogs of Kafka Streams, which are placed by task and not by key.
func keysOf(s Stored) *keyList {
	keys := keyLists.Get().(*keyList)
	if strings.HasSuffix(s.Topic.Name, "-changelog") {
		return keys
	}
	offset := s.From
	topic := maphash.Bytes(seed, s.Topic.ID[:])
	scan(s.Records, func(r *record.Record) bool {
		if len(r.Key) > 0 { // Clients disagree on whether an empty key is one.
			keys.all = append(keys.all, keyed{maphash.Bytes(seed, r.Key) ^ topic, offset, r.Value == nil})
		}
		offset++
		return true
	})
	return keys
}

func (a *Auditor) placeKeys(p *partition, client string, s Stored, keys *keyList) {
	if len(keys.all) == 0 {
		return
	}
	here := placement{client: unique.Make(client), index: p.Index, partitions: int32(len(s.Topic.Partitions))}
	reported := false
	for _, k := range keys.all {
		first, known := a.keys[k.hash]
		here.offset = k.offset
		switch {
		case !known:
			if a.hasRoom(len(a.keys), maxKeys, "keys") {
				a.keys[k.hash] = here
			}
		case first.index != p.Index:
			if !reported {
				a.reportKey(p, first, here, s)
			}
			reported = true
		case s.Compacted:
			a.noteTombstone(p, k, first, s.TransactionalID != nil)
		}
	}
}

func (a *Auditor) reportKey(p *partition, first, second placement, s Stored) {
	var key []byte
	left := second.offset - s.From
	scan(s.Records, func(r *record.Record) bool {
		key = append(key[:0], r.Key[:min(len(r.Key), 100)]...)
		left--
		return left >= 0
	})
	remedy := "Give all its producers one partitioner; for librdkafka, Java's is partitioner=murmur2_random."
	if first.partitions != second.partitions {
		remedy = fmt.Sprintf("The topic grew from %d to %d partitions in between; create it with all that it needs.",
			first.partitions, second.partitions)
	}
	client := second.client.Value()
	a.findings.add(subject{KeyInTwoPartitions, client, p.Topic},
		"wrote the key %q to %s offset %d, and client %q had written it to %s-%d offset %d, so its records have no order. %s",
		key, p, second.offset, first.client.Value(), p.Topic, first.index, first.offset, remedy)
}

// noteTombstone keeps those that are the last word on their keys. One in a transaction may yet be aborted.
func (a *Auditor) noteTombstone(p *partition, k keyed, first placement, transactional bool) {
	a.tombstones -= len(p.tombstones)
	delete(p.tombstones, k.hash)
	if k.tombstone && !transactional && a.hasRoom(a.tombstones+len(p.tombstones), maxTombstones, "tombstones") {
		if p.tombstones == nil {
			p.tombstones = map[uint64]tombstone{}
		}
		p.tombstones[k.hash] = tombstone{k.offset, first.offset}
	}
	a.tombstones += len(p.tombstones)
}
