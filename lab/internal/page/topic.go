package page

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

type topicPage struct {
	frame
	api.Remarks
	Topic     string
	Compacted bool
	Disk      *api.TopicDisk // Nil while no broker runs.
	Rows      Paged[partitionRow]
	// Settings are the notable ones. Both lists are as SettingsNodes, the replicas that answered, resolve them.
	Settings, OtherSettings []settingRow
	SettingsNodes           []int32
}

func (p *topicPage) Heading() (template, title string) { return "topic", p.Topic }

func (s *site) topicPage(r *http.Request) (Content, error) {
	ctx := r.Context()
	p := topicPage{frame: s.frame(ctx), Topic: r.PathValue("topic")}
	topic, err := refusal.FindTopic(s.Nodes.Metadata(), p.Topic)
	if err != nil {
		return nil, err
	}
	settings, err := s.Inspector.Config(ctx, p.Topic)
	if err == nil {
		p.sortSettings(settings, replicaNodes(topic))
	} else if !errors.Is(err, refusal.ErrConflict) { // With no broker running, the partitions can still be listed.
		return nil, err
	}
	sizes := map[int32]api.PartitionDisk{}
	if disk, err := s.Inspector.Disk(ctx); err == nil {
		if i := slices.IndexFunc(disk.Topics, func(t api.TopicDisk) bool { return t.Topic == p.Topic }); i >= 0 {
			p.Disk = &disk.Topics[i]
		}
	}
	for _, d := range orZero(p.Disk).Partitions {
		sizes[d.Partition] = d
	}
	var rows []partitionRow
	for _, status := range inspect.PartitionsOf(p.Status, p.Topic) {
		d, known := sizes[status.Partition]
		rows = append(rows, partitionRow{status, d.SizeBytes, d.Incomplete || !known, p.Injected(p.Topic, status.Partition)})
	}
	p.Rows = Paginate(rows, rowsPerPage, r.URL.Query(), "partitions")
	return &p, nil
}

func (p *topicPage) sortSettings(report *api.ConfigReport, replicas []int32) {
	p.Remarks = report.Remarks
	p.SettingsNodes = slices.DeleteFunc(replicas, func(id int32) bool { return slices.Contains(p.SilentNodes, id) })
	for _, row := range settingsOn(report, p.SettingsNodes) {
		if row.isNotable() {
			p.Settings = append(p.Settings, row)
		} else {
			p.OtherSettings = append(p.OtherSettings, row)
		}
		p.Compacted = p.Compacted || row.Key == "cleanup.policy" && strings.Contains(row.Value, "compact")
	}
}
