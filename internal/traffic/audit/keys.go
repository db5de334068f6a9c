package audit

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/minikafka/minikafka/protocol/record"
)

// placement is where a key was first written.
type placement struct {
	by                unique.Handle[author]
	offset            int64
	index, partitions int32
}

type author struct {
	client   string
	library  *library
	operator bool // It is the lab's produce, or a fixture.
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

func (a *Auditor) placeKeys(p *partition, by author, s Stored, keys *keyList) {
	if len(keys.all) == 0 {
		return
	}
	here := placement{by: unique.Make(by), index: p.Index, partitions: int32(len(s.Topic.Partitions))}
	reported := map[bool]bool{} // Once a batch against the lab, and once against the application.
	for _, k := range keys.all {
		first, known := a.keys[k.hash]
		here.offset = k.offset
		if !known {
			if a.hasRoom(len(a.keys), maxKeys, "keys") {
				a.keys[k.hash] = here
			}
			continue
		}
		byLab := first.by.Value().operator
		if first.index != p.Index && !reported[byLab] {
			a.reportKey(p, first, here, s)
			reported[byLab] = true
		} else if first.index == p.Index && s.Compacted {
			a.noteTombstone(p, k, first, s.TransactionalID != nil)
		}
		if byLab && !by.operator { // From now on, the application is held to its own choice.
			a.keys[k.hash] = here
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
	earlier, later := first.by.Value(), second.by.Value()
	about := subject{KeyInTwoPartitions, later.client, p.Topic}
	found := newFinding(about,
		"wrote the key %q to %s offset %d, and client %q had written it to %s-%d offset %d, so its records have no order. %s",
		key, p, second.offset, earlier.client, p.Topic, first.index, first.offset, keyRemedy(first, second))
	if earlier.operator || later.operator {
		found.note = true
		about.about += ", against the lab" // So that it cannot hide a finding.
	}
	a.findings.count(about, found)
}

func keyRemedy(first, second placement) string {
	earlier, later := first.by.Value(), second.by.Value()
	switch {
	case first.partitions != second.partitions:
		return fmt.Sprintf("The topic grew from %d to %d partitions in between; create it with all that it needs.",
			first.partitions, second.partitions)
	case earlier.operator || later.operator:
		return "Give minikafka produce, or minikafka itself for fixtures, the application's --partitioner: " +
			"murmur2 as in Java, crc32 as in librdkafka, or fnv1a as in Sarama."
	}
	ways := slices.Compact([]string{
		"Give all its producers one partitioner, such as Java's", earlier.library.partitioner, later.library.partitioner,
	})
	return strings.Join(slices.DeleteFunc(ways, func(way string) bool { return way == "" }), "; ") + "."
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
