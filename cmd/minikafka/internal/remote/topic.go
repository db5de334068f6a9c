package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
	"github.com/minikafka/minikafka/config"
)

type topicCommands struct {
	Create   topicCreateCommand   `cmd:"" help:"Create a topic."`
	List     topicListCommand     `cmd:"" help:"List the topics with their own settings."`
	Describe topicDescribeCommand `cmd:"" help:"Show a topic's settings, and its partitions with their offsets."`
	Alter    topicAlterCommand    `cmd:"" help:"Change a topic's settings, or add partitions."`
	Delete   topicDeleteCommand   `cmd:"" help:"Delete a topic with its records."`
	Empty    topicEmptyCommand    `cmd:"" name:"expect-empty" help:"Fail if a topic holds a record. It need not exist."`
}

type topicEmptyCommand struct {
	Topic string `arg:"" help:"The topic's name."`
	apiFlags
}

// Run prints nothing if the topic is empty.
func (c *topicEmptyCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get(topicPath(c.Topic, "empty")), func(*console.Printer, *struct{}) {})
}

type topicCreateCommand struct {
	Topic             string   `arg:"" help:"A name, or NAME:PARTITIONS[:RF[:KEY=VALUE...]]."`
	Partitions        int32    `placeholder:"N" help:"How many partitions, if not num.partitions."`
	ReplicationFactor int16    `placeholder:"N" help:"How many replicas, if not default.replication.factor."`
	Config            []string `sep:"none" placeholder:"KEY=VALUE" help:"A topic setting. Repeatable."`
	apiFlags
}

// Run creates the topic.
func (c *topicCreateCommand) Run(ctx context.Context) error {
	t, err := api.ParseTopic(c.Topic)
	if err != nil {
		return err
	}
	flagged, err := config.ParsePairs(c.Config)
	if err != nil {
		return err
	}
	if t.Configs == nil {
		t.Configs = flagged
	}
	maps.Copy(t.Configs, flagged)
	t.Partitions = cmp.Or(c.Partitions, t.Partitions)
	t.ReplicationFactor = cmp.Or(c.ReplicationFactor, t.ReplicationFactor)
	return show(ctx, &c.apiFlags, post("/v1/topics", t), printTopic)
}

func printTopic(p *console.Printer, t *api.Topic) { printTopics(p, nil, *t) }

func printTopics(p *console.Printer, unknown []api.Withheld, topics ...api.Topic) {
	withheld := map[string]bool{}
	for _, w := range unknown {
		for _, name := range w.Topics {
			withheld[name] = withheld[name] || w.What == reports.Settings
		}
	}
	p.Row("TOPIC", "PARTITIONS", "REPLICAS", "SETTINGS")
	for _, t := range topics {
		var settings []string
		if withheld[t.Name] {
			settings = []string{"unknown"}
		}
		for _, key := range slices.Sorted(maps.Keys(t.Configs)) {
			settings = append(settings, key+"="+t.Configs[key])
		}
		p.Row(t.Name, fmt.Sprint(t.Partitions), fmt.Sprint(t.ReplicationFactor), cmp.Or(strings.Join(settings, " "), "-"))
	}
}

type topicListCommand struct{ reportFlags }

// Run lists the topics.
func (c *topicListCommand) Run(ctx context.Context) error {
	read := func(r *reports.Reader) (*reports.TopicList, error) { return r.Topics(ctx) }
	return showReport(ctx, &c.reportFlags, get("/v1/topics"), read, func(p *console.Printer, list *reports.TopicList) {
		if len(list.Topics) == 0 {
			p.Linef("%s", noTopics(c.Other.Given(), "There are no topics yet. Try: minikafka topic create orders"))
			return
		}
		printTopics(p, list.Unknown, list.Topics...)
		printRemarks(p, api.Remarks{Unknown: list.Unknown})
	})
}

type topicDescribeCommand struct {
	Topic string `arg:"" help:"The topic."`
	reportFlags
}

// Run describes the topic.
func (c *topicDescribeCommand) Run(ctx context.Context) error {
	return showReport(ctx, &c.reportFlags, get(topicPath(c.Topic, "")),
		func(r *reports.Reader) (*api.TopicDescription, error) { return r.Topic(ctx, c.Topic) }, printTopicDescription)
}

func printTopicDescription(p *console.Printer, t *api.TopicDescription) {
	printTopics(p, t.Unknown, t.Topic)
	p.Linef("")
	p.Row("PARTITION", "LEADER", "REPLICAS", "ISR", "START", "HIGH WATERMARK", "END")
	for _, s := range t.States {
		p.Row(fmt.Sprint(s.Partition), known(int64(s.Leader)), ids(s.Replicas), ids(s.ISR),
			known(s.StartOffset), known(s.HighWatermark), known(s.EndOffset))
	}
	for _, s := range t.States {
		if s.Problem != "" {
			p.Linef("%s-%d: %s.", t.Name, s.Partition, s.Problem)
		}
	}
	printRemarks(p, api.Remarks{Unknown: t.Unknown})
}

type topicAlterCommand struct {
	Topic        string   `arg:"" help:"The topic."`
	Partitions   int32    `placeholder:"N" help:"The new number of partitions, which can only grow."`
	Config       []string `sep:"none" placeholder:"KEY=VALUE" help:"A setting to change. Repeatable."`
	DeleteConfig []string `placeholder:"KEY" help:"A setting to return to the broker's default. Repeatable."`
	apiFlags
}

// Run changes the topic.
func (c *topicAlterCommand) Run(ctx context.Context) error {
	set, err := config.ParsePairs(c.Config)
	if err != nil {
		return err
	}
	change := api.TopicChange{Partitions: c.Partitions, Set: set, Unset: c.DeleteConfig}
	return show(ctx, &c.apiFlags, apiCall{http.MethodPatch, topicPath(c.Topic, ""), change}, printTopic)
}

type topicDeleteCommand struct {
	Topic string `arg:"" help:"The topic."`
	apiFlags
}

// Run deletes the topic.
func (c *topicDeleteCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, apiCall{method: http.MethodDelete, path: topicPath(c.Topic, "")},
		say("Deleted "+c.Topic+"."))
}
