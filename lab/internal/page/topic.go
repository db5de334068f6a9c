package page

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

type topicPage struct {
	frame
	api.Remarks
	Topic     string
	Compacted bool
	Disk      api.TopicDisk
	Rows      Paged[partitionRow]
	// Settings are those that someone chose or that decide what is kept, as SettingsNode resolves them.
	Settings, OtherSettings []settingRow
	SettingsNode            int32
}

func (p *topicPage) Heading() (template, title string) { return "topic", p.Topic }

func (s *site) topicPage(r *http.Request) (Content, error) {
	p := topicPage{frame: s.frame(r.Context()), Topic: r.PathValue("topic")}
	settings, err := s.reports.Config(r.Context(), p.Topic)
	if err != nil {
		return nil, err
	}
	disk, err := s.reports.Disk(r.Context())
	if err != nil {
		return nil, err
	}
	if p.Remarks = settings.Remarks; len(settings.Nodes) > 0 {
		p.sortSettings(settings.Nodes[0])
	}
	if i := slices.IndexFunc(disk.Topics, func(t api.TopicDisk) bool { return t.Topic == p.Topic }); i >= 0 {
		p.Disk = disk.Topics[i]
	}
	sizes := map[int32]int64{}
	for _, d := range p.Disk.Partitions {
		sizes[d.Partition] = d.SizeBytes
	}
	var rows []partitionRow
	for _, status := range inspect.PartitionsOf(p.Status, p.Topic) {
		rows = append(rows, partitionRow{status, sizes[status.Partition]})
	}
	p.Rows = Paginate(rows, rowsPerPage, r.URL.Query(), "partitions")
	return &p, nil
}

func (p *topicPage) sortSettings(n api.NodeConfig) {
	always := []string{
		"cleanup.policy", "min.insync.replicas", "retention.bytes", "retention.ms", "segment.bytes", "segment.ms",
	}
	p.SettingsNode = n.Node
	for _, v := range n.Values {
		if v.Setting.Source != "default" || slices.Contains(always, v.Key) {
			p.Settings = append(p.Settings, settingRow{v})
		} else {
			p.OtherSettings = append(p.OtherSettings, settingRow{v})
		}
		p.Compacted = p.Compacted || v.Key == "cleanup.policy" && strings.Contains(v.Value, "compact")
	}
}

const practicallyForever = 200 * 365 * 24 * time.Hour

type settingRow struct{ api.ConfigValue }

// Meaning gives a time or a size in the units that people think in.
func (s settingRow) Meaning() string {
	n, err := strconv.ParseInt(s.Value, 10, 64)
	isTime, isSize := strings.HasSuffix(s.Key, ".ms"), strings.HasSuffix(s.Key, ".bytes")
	switch {
	case err != nil || n == 0 || !isTime && !isSize:
		return ""
	case n < 0 || isTime && n > practicallyForever.Milliseconds():
		return "no limit"
	case isTime:
		return clock.Span(time.Duration(n) * time.Millisecond)
	}
	return humanize.IBytes(uint64(n))
}
