package exactlyonce

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const partitions = 3

// checker follows a topic whose partitions must each hold the values 0, 1, 2 and so on.
type checker struct {
	mu   sync.Mutex
	next [partitions]int
	err  error
}

func (c *checker) see(partition int32, offset int64, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if want := strconv.Itoa(c.next[partition]); value != want && c.err == nil {
		c.err = fmt.Errorf("partition %d has the value %s at offset %d, want %s", partition, value, offset, want)
	}
	c.next[partition]++
}

// seen gives the number of records of each partition, and the first that was out of place.
func (c *checker) seen() ([partitions]int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.next, c.err
}

func TestTheCheckerTakesOnlyEachValueOnceAndInOrder(t *testing.T) {
	for values, good := range map[string]bool{"0 1 2": true, "1 2": false, "0 2": false, "0 1 1 2": false, "0 2 1": false} {
		var c checker
		for offset, value := range strings.Fields(values) {
			c.see(1, int64(offset), value)
		}
		if _, err := c.seen(); (err == nil) != good {
			t.Errorf("%s: got %v", values, err)
		}
	}
}
