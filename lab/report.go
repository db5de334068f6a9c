package lab

import (
	"net/http"
	"strconv"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/pairs"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

// Remarks end every report.
type Remarks struct {
	Warnings []Warning `json:"warnings"`
	// SilentNodes are brokers that are stopped or did not answer, and whose part of the report is missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Setting is one value in one layer of the configuration, under the key and in the unit that it was given in.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"` // topic, broker, cluster, static or default.
	From   string `json:"from"`   // The same for people, with the file and line: "server.properties:12".
}

func settingOf(s config.Setting) Setting {
	return Setting{Key: s.Key, Value: s.Value, Source: s.Source.String(), From: s.From()}
}

func (c *Cluster) reportRoutes() []route {
	config := httpapi.Reply(func(r *http.Request) (*ConfigReport, error) {
		return c.Config(r.Context(), r.PathValue("topic"))
	})
	return []route{
		{"GET /v1/topics/{topic}/explain", httpapi.Reply(c.serveExplain)},
		{"GET /v1/disk", httpapi.Reply(func(r *http.Request) (*DiskReport, error) { return c.Disk(r.Context()) })},
		{"GET /v1/config", config},
		{"GET /v1/topics/{topic}/config", config},
	}
}

func (c *Cluster) serveExplain(r *http.Request) (*Explanation, error) {
	query, o := r.URL.Query(), ExplainOptions{}
	for _, text := range query["partition"] {
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, invalidf("partition must be a number, not %q", text)
		}
		o.Partitions = append(o.Partitions, int32(number))
	}
	var err error
	if o.With, err = pairs.Parse(query["with"]); err != nil {
		return nil, invalidf("with: %v", err)
	}
	return c.Explain(r.Context(), r.PathValue("topic"), o)
}
