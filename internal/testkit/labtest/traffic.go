package labtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/lab"
)

// Inject adds a fault.
func (f Fixture) Inject(fault lab.Fault) {
	f.T.Helper()
	f.Must(ErrorOf(f.AddFault(fault)))
}

// Hits compares how often each fault in force has struck.
func (f Fixture) Hits(want ...int) {
	f.T.Helper()
	var got []int
	for _, fault := range f.Faults() {
		got = append(got, fault.Hits)
	}
	Same(f.T, "hits", got, want)
}

// Lists waits until the JSON of the clients holds all the words.
func (f Fixture) Lists(words ...string) {
	f.T.Helper()
	f.Until(func() string {
		text, err := json.Marshal(f.Clients(f.Ctx))
		f.Must(err)
		if slices.ContainsFunc(words, func(w string) bool { return !bytes.Contains(text, []byte(w)) }) {
			return fmt.Sprintf("%s lacks some of %q", text, words)
		}
		return ""
	})
}

// Summary puts a traced request on one line.
func Summary(r lab.Request) string {
	words := []string{r.ClientID, r.API}
	for _, p := range r.Partitions {
		words = append(words, p.Topic)
		if p.LastOffset != nil {
			words = append(words, fmt.Sprintf("%d..%d", *p.Offset, *p.LastOffset))
		}
	}
	text := strings.Join(append(words, r.Error, r.Fault), " ")
	return strings.Join(strings.Fields(text), " ")
}
