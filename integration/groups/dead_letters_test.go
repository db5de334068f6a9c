//go:build unix

package groups

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	deadLetterTopic = "errors.deadletterqueue.topic.name="
	copyRecords     = "errors.deadletterqueue.copy.record.enable=true"
)

func makeDeadLetterTopic(e *kit.Env, name, enabled string) string {
	_, err := e.Admin.CreateTopic(e.Ctx, 2, 1, map[string]*string{"errors.deadletterqueue.group.enable": &enabled}, name)
	kit.Must(e.T, err)
	return name
}

// deadLetters prints each as PARTITION VALUE HEADER=TEXT..., with T and G for the topic and the group.
func (q *queue) deadLetters(topic string, count int) string {
	client := q.Client(kgo.ConsumeTopics(topic))
	var lines []string
	for len(lines) < count {
		fetches := client.PollFetches(q.Ctx)
		kit.Must(q.T, q.Ctx.Err())
		for _, r := range fetches.Records() {
			line := fmt.Sprintf("%d %q", r.Partition, r.Value)
			for _, h := range r.Headers {
				line += fmt.Sprintf(" %s=%s", h.Key, h.Value)
			}
			lines = append(lines, line)
		}
	}
	return strings.NewReplacer("="+q.topic+" ", "=T ", "="+q.id+" ", "=G ", "__dlq.errors.", "").Replace(strings.Join(lines, "\n"))
}

func TestShareDeadLettersTellOfRejectedAndExhaustedRecords(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := makeDeadLetterTopic(e, "dlq."+e.Name(), "true")
	q := newQueue(e, 1, 3, fromEarliest, deadLetterTopic+topic, copyRecords, "share.delivery.count.limit=2")
	w := q.join()
	w.gets(3, "0#1 1#1 2#1")
	w.acks(nil, 0, reject, accept, release)
	q.stands(2, 1)
	w.gets(1, "2#2")
	w.acks(nil, 2, release)
	q.stands(3, 0)
	kit.Equal(t, "dead letters", q.deadLetters(topic, 2),
		`0 "0" topic=T partition=0 offset=0 group=G delivery.count=1 message=Offset rejected by client.`+"\n"+
			`0 "2" topic=T partition=0 offset=2 group=G delivery.count=2 message=Offset delivery count exceeded the threshold.`)
}

func TestShareDeadLettersThatCannotBeWrittenDoNotStopTheGroup(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	notEnabled, noPrefix := makeDeadLetterTopic(e, "dlq."+e.Name(), "false"), makeDeadLetterTopic(e, e.Name(), "true")
	missing := "dlq." + e.Name()
	for _, topic := range []string{notEnabled, noPrefix, missing} {
		q := newQueue(e, 1, 1, fromEarliest, deadLetterTopic+topic)
		w := q.join()
		w.gets(1, "0#1")
		w.acks(nil, 0, reject)
		q.stands(1, 0)
	}
	ends, err := e.Admin.ListEndOffsets(e.Ctx, notEnabled, noPrefix)
	kit.Must(t, err)
	ends.Each(func(o kadm.ListedOffset) { kit.Equal(t, "end of "+o.Topic, o.Offset, 0) })
	topics, err := e.Admin.ListTopics(e.Ctx)
	kit.Must(t, err)
	kit.Equal(t, "the missing topic was made", topics.Has(missing), false)

	alter := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: e.Name(),
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "errors.deadletterqueue.topic.name", Value: new("__t")}},
	}}}
	kit.Code(t, "an internal name", kit.Do[*kmsg.IncrementalAlterConfigsResponse](e, 1, alter).Resources[0].ErrorCode, kerr.InvalidConfig)
}

func TestShareDeadLetterTopicIsMadeOnDemandAndHoldsOnlyHeaders(t *testing.T) {
	t.Parallel()
	e := kit.Fresh(t, cluster.Options{Props: map[string]string{"errors.deadletterqueue.auto.create.topics.enable": "true"}})
	q := newQueue(e, 1, 1, fromEarliest, deadLetterTopic+"dlq.new")
	w := q.join()
	w.gets(1, "0#1")
	w.acks(nil, 0, reject)
	q.stands(1, 0)
	kit.Equal(t, "dead letters", q.deadLetters("dlq.new", 1),
		`0 "" topic=T partition=0 offset=0 group=G delivery.count=1 message=Offset rejected by client.`)
}
