// Command audit takes the orders of integration/audit/driver_test.go with Sarama or kafka-go, as its argument says.
package main

import (
	"bufio"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	backoff = 20 * time.Millisecond
	session = 3 * time.Second // A group waits this long for a member that has started over.
)

var brokers = strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")

func main() {
	write, read := saramaWrite, saramaRead
	if os.Args[1] == "kafka-go" {
		write, read = kafkaGoWrite, kafkaGoRead
	}
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		words := strings.Fields(orders.Text())
		verb, topic, how, rest := words[0], words[1], words[2], words[3:]
		var answer []string
		switch verb {
		case "read":
			count, seek := must(strconv.Atoi(rest[0])), must(strconv.ParseInt(rest[1], 10, 64))
			handled := &handled{all: map[string]bool{}, wanted: count}
			read(topic, seek, handled)
			answer = slices.Collect(maps.Keys(handled.all))
		case "transact":
			answer = saramaTransact(topic, how, rest)
		default:
			answer = write(topic, how, rest, verb == "burst")
		}
		fmt.Println(strings.Join(answer, " "))
	}
}

type handled struct {
	mu     sync.Mutex
	all    map[string]bool
	wanted int
}

func (h *handled) add(partition int, offset int64) (enough bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all[fmt.Sprint(partition, ":", offset)] = true
	return len(h.all) >= h.wanted
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
