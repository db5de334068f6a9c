package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// table is compacted all the time. Each transaction puts a new key into it and deletes an older one, and no key is
// written again, so a replica that misses a tombstone or a marker shows that for good.
var table = partitionName{"table", 0}

// keyLifetime is how many transactions later a key is deleted.
const keyLifetime = 6

func tableSettings(seed uint64) map[string]string {
	tombstoneLife := 200 * time.Millisecond
	if seed%2 == 0 {
		tombstoneLife = timeSkip / 2
	}
	return map[string]string{
		"cleanup.policy": "compact", "segment.ms": "400", "min.cleanable.dirty.ratio": "0.01",
		"delete.retention.ms": fmt.Sprint(tombstoneLife.Milliseconds()),
	}
}

func keyOf(number int) string { return fmt.Sprintf("key-%04d", number) }

func (p *producer) writeTable() {
	for i, healthy := 0, false; p.pause(2 * thinkTime); i++ {
		txn := &transaction{}
		p.history.locked(func() { p.history.tableChanges = append(p.history.tableChanges, txn) })
		healthy = (healthy || p.init() == nil) && p.changeTable(i, txn) == nil
	}
}

func (p *producer) changeTable(number int, txn *transaction) error {
	for _, r := range [][2][]byte{{[]byte(keyOf(number)), []byte("value")}, {[]byte(keyOf(number - keyLifetime)), nil}} {
		if _, err := insist(p.client, table, p.produceRequest(table, r[0], r[1]), produceCode); err != nil {
			return err
		}
		p.sequences[table.index]++
	}
	p.pause(thinkTime) // So that many faults find the transaction open.
	txn.commitAsked = p.random.IntN(3) > 0
	err := p.end(txn.commitAsked)
	txn.committed = err == nil && txn.commitAsked
	return err
}

// keysOn reads one replica of the table as a consumer of committed records, and returns the keys that are left.
func (c *client) keysOn(id int32) ([]string, error) {
	keys := map[string]bool{}
	for offset := int64(0); ; {
		resp, err := ask[*kmsg.FetchResponse](c, id, fetchRequest(table, offset, true, 0))
		if err != nil {
			return nil, err
		}
		fetched, next := recordsIn(resp, offset, true)
		for _, r := range fetched.Records {
			keys[string(r.Key)] = true
			if r.Value == nil {
				delete(keys, string(r.Key))
			}
		}
		switch end := int64(c.world.node(id).Broker().Store().Find(table.topic, table.index).Offsets().End); {
		case fetched.Err != nil:
			return nil, fetched.Err
		case next == end:
			return slices.Sorted(maps.Keys(keys)), nil
		case next == offset:
			return nil, fmt.Errorf("read_committed is stuck at offset %d of %d on node %d", offset, end, id)
		}
		offset = next
	}
}

// tableKeys returns the keys in the table, if all replicas show the same.
func (c *client) tableKeys() (first []string, _ error) {
	for id := int32(1); id <= nodeCount; id++ {
		keys, err := c.keysOn(id)
		if err != nil {
			return nil, err
		}
		if id == 1 {
			first = keys
		}
		if !slices.Equal(keys, first) {
			return nil, fmt.Errorf("the replicas of the table differ: only node 1 has %v, and only node %d has %v",
				missingFrom(keys, first), id, missingFrom(first, keys))
		}
	}
	return first, nil
}

func missingFrom(some, all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(key string) bool { return slices.Contains(some, key) })
}

// checkTable allows either outcome for a commit that was asked for and not acknowledged.
func checkTable(changes []*transaction, keys []string) error {
	for i, put := range changes {
		deletion := &transaction{}
		if i+keyLifetime < len(changes) {
			deletion = changes[i+keyLifetime]
		}
		switch present := slices.Contains(keys, keyOf(i)); {
		case present && !put.commitAsked:
			return fmt.Errorf("aborted read: %s was never committed", keyOf(i))
		case present && deletion.committed:
			return fmt.Errorf("deleted key: %s is back", keyOf(i))
		case !present && put.committed && !deletion.commitAsked:
			return fmt.Errorf("lost key: %s was committed, and never deleted", keyOf(i))
		}
	}
	return nil
}

func TestTheTableCheckerNamesEachKindOfViolation(t *testing.T) {
	changes := make([]*transaction, keyLifetime+1)
	for i := range changes {
		changes[i] = &transaction{}
	}
	for _, i := range []int{0, keyLifetime} {
		changes[i] = &transaction{commitAsked: true, committed: true}
	}
	for want, keys := range map[string][]string{
		"<nil>":        {keyOf(keyLifetime)},
		"aborted read": {keyOf(1), keyOf(keyLifetime)},
		"deleted key":  {keyOf(0), keyOf(keyLifetime)},
		"lost key":     nil,
	} {
		if got := fmt.Sprint(checkTable(changes, keys)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
