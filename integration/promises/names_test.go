//go:build unix

package promises

import (
	"context"
	"crypto/tls"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab"
)

// These declarations hold the Go names that the docs show, with their types. They stop compiling when one changes.
var (
	_ func(testing.TB, lab.Options) *lab.Cluster               = lab.New
	_ func(context.Context, lab.Options) (*lab.Cluster, error) = lab.Start
	_ func(config.Sources) (*config.Static, error)             = config.Load
	_ documentedCluster                                        = (*lab.Cluster)(nil)
	_ documentedNode                                           = lab.Node{}

	_ = []error{lab.ErrInvalid, lab.ErrNotFound, lab.ErrConflict, lab.ErrTimeout}
	_ = lab.ClientOptions{}
	_ = lab.Options{
		Brokers: 3, Topics: []lab.Topic{{Name: "orders", ReplicationFactor: 3}}, Settings: map[string]string{},
		Project:  ".",
		Fixtures: "testdata", Trace: true, Audit: true, SchemaRegistry: true, Users: map[string]string{}, TLS: true,
		Config: &config.Static{},
	}
)

type documentedCluster interface {
	AddFault(f lab.Fault) (lab.Fault, error)
	Addrs() []string
	Advance(ctx context.Context, d time.Duration) ([]lab.Event, error)
	AlterTopic(ctx context.Context, name string, change lab.TopicChange) error
	Audit(o lab.AuditOptions) (*lab.Audit, error)
	CAFile() string
	Chaos() *lab.Chaos
	CheckSchema(ctx context.Context, subject string, source lab.SchemaSource) (lab.SchemaVerdict, error)
	ClearAudit() error
	ClearFaults()
	ClientSettings(o lab.ClientOptions) (*lab.ClientSettings, error)
	Clients(ctx context.Context) *lab.ClientList
	KgoOptions(more ...kgo.Opt) []kgo.Opt
	WaitAndReport(ctx context.Context, until lab.Condition) (*lab.Waited, error)
	Close() error
	Compact(ctx context.Context, topic string) ([]lab.Event, error)
	Config(ctx context.Context, topic string) (*lab.ConfigReport, error)
	Consume(ctx context.Context, topic string, s lab.Selection) iter.Seq2[lab.Record, error]
	CreateTopic(ctx context.Context, t lab.Topic) error
	DeleteGroup(ctx context.Context, id string) error
	DeleteSchema(ctx context.Context, subject string, o lab.SchemaDeletion) ([]int32, error)
	DeleteTopic(ctx context.Context, name string) error
	DescribeTopic(ctx context.Context, name string) (*lab.TopicDescription, error)
	Disk(ctx context.Context) (*lab.DiskReport, error)
	EmptyTopics(ctx context.Context) error
	ExpectEmpty(ctx context.Context, topic string) error
	Test(t testing.TB)
	BeginTest(ctx context.Context, o lab.TestOptions) (lab.Test, error)
	EndTest(ctx context.Context, id int64, end lab.TestEnd) (*lab.Verdict, error)
	EvictMember(ctx context.Context, group, member string) (*lab.Group, error)
	Explain(ctx context.Context, name string, o lab.ExplainOptions) (*lab.Explanation, error)
	ExplainGroup(ctx context.Context, id string) (*lab.GroupExplanation, error)
	PlanToFree(ctx context.Context, bytes int64) (*lab.Plan, error)
	Faults() []lab.Fault
	FollowTrace(ctx context.Context, f lab.TraceFilter) (iter.Seq[lab.Request], error)
	Group(ctx context.Context, id string) (*lab.Group, error)
	Groups(ctx context.Context) (*lab.GroupList, error)
	LoadSnapshot(ctx context.Context, from io.Reader) error
	Node(id int32) lab.Node
	Produce(ctx context.Context, topic string, records ...lab.Record) ([]lab.Written, error)
	ProduceWith(ctx context.Context, topic string, o lab.ProduceOptions, records ...lab.Record) ([]lab.Written, error)
	RebalanceGroup(ctx context.Context, id string) (*lab.Group, error)
	RegisterSchema(ctx context.Context, subject string, source lab.SchemaSource) (lab.Schema, error)
	RegistryURL() string
	Reset(ctx context.Context) error
	ResetGroup(ctx context.Context, id string, to lab.GroupReset) (*lab.Group, error)
	ResetWith(ctx context.Context, o lab.ResetOptions) error
	Roll(ctx context.Context, topic string) ([]lab.Event, error)
	SaveSnapshot(ctx context.Context, to io.Writer) error
	Schema(ctx context.Context, subject string, version int32) (lab.Schema, error)
	StartChaos(o lab.ChaosOptions) (*lab.Chaos, error)
	Status(ctx context.Context) *lab.Status
	StopChaos() *lab.Chaos
	Subjects(ctx context.Context) ([]lab.Subject, error)
	TLSConfig() *tls.Config
	Token() string
	Topics() []lab.Topic
	Trace(ctx context.Context, f lab.TraceFilter) (*lab.Trace, error)
	Troubles(ctx context.Context, since time.Duration) *lab.Troubles
	Wait(ctx context.Context, until lab.Condition) error
}

type documentedNode interface {
	Advertise(ctx context.Context, listener, addr string) error
	Heal(ctx context.Context) error
	Isolate(ctx context.Context) error
	Kill(ctx context.Context) error
	Lag(ctx context.Context) error
	Pause(ctx context.Context) error
	Resume(ctx context.Context) error
	Start(ctx context.Context) error
	Stop(ctx context.Context) error
	WithController() lab.Node
}

var (
	qualifiedName  = regexp.MustCompile(`\b(?:lab\.|Options[.{]|c\.)([A-Z]\w*)`)
	exportedInCode = regexp.MustCompile("[`.]([A-Z]\\w*)")
)

// goNamesIn finds the names that follow "lab.", "c." or "Options", and those in a table's column about package lab.
func goNamesIn(markdown string) (names []string) {
	add := func(pattern *regexp.Regexp, text string) {
		for _, found := range pattern.FindAllStringSubmatch(text, -1) {
			names = append(names, found[1])
		}
	}
	add(qualifiedName, markdown)
	for paragraph := range strings.SplitSeq(markdown, "\n\n") {
		rows := strings.Split(strings.TrimSpace(paragraph), "\n")
		before, _, isAboutLab := strings.Cut(rows[0], "`lab.")
		if !isAboutLab || !strings.HasPrefix(before, "|") {
			continue
		}
		column := strings.Count(before, "|")
		for _, row := range rows[1:] {
			add(exportedInCode, strings.Split(row, "|")[column])
		}
	}
	return names
}

func TestEveryGoNameInTheDocsIsCompiledHere(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		return string(text)
	}
	pages := []string{"../../README.md"}
	for _, pattern := range []string{"../../docs/*.md", "../../docs/*/*.md"} {
		found, err := filepath.Glob(pattern)
		must(t, err)
		pages = append(pages, found...)
	}
	compiled, _, _ := strings.Cut(read("names_test.go"), "qualifiedName")
	checked := 0
	for _, page := range pages {
		for _, name := range goNamesIn(read(page)) {
			checked++
			if !regexp.MustCompile(`[\s.]` + name + `[(:,{}\n]`).MatchString(compiled) {
				t.Errorf("%s shows %s; add it to the declarations in names_test.go", page, name)
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d names were found in the docs, so the patterns no longer fit them", checked)
	}
}
