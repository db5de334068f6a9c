package main

import (
	"github.com/alecthomas/kong"

	"github.com/minikafka/minikafka/internal/project"
	"github.com/minikafka/minikafka/lab"
)

// projectFlags tell the flags on the command line from those that minikafka.toml may fill in.
type projectFlags struct {
	NoProject bool `help:"Do not read the minikafka.toml of this folder or above."`

	given      map[string]bool // By name.
	file       *project.File
	fileTopics map[string]bool // The names of those that only the file declares.
}

// AfterApply is kong's hook for a line that has been parsed.
func (p *projectFlags) AfterApply(line *kong.Context) error {
	p.given = map[string]bool{}
	for _, step := range line.Path {
		if step.Flag != nil {
			p.given[step.Flag.Name] = true
		}
	}
	return nil
}

// takeProject reads the project's file, and gives its values to the flags that are not on the command line.
func (f *clusterFlags) takeProject(logLevel *string) (err error) {
	f.file = &project.File{}
	if f.NoProject {
		return nil
	}
	if f.file, err = project.Load("."); err != nil || f.file.Path == "" {
		return err
	}
	file := f.file
	if f.Brokers == nil && file.Brokers != 0 {
		f.Brokers = &file.Brokers
	}
	if file.LogLevel != "" {
		fill(logLevel, file.LogLevel, f.given["log-level"])
	}
	fill(&f.Snapshot, file.Snapshot, f.given["snapshot"])
	fill(&f.Fixtures, file.Fixtures, f.given["fixtures"])
	fill(&f.Partitioner, file.Partitioner, f.given["partitioner"])
	fill(&f.Trace, file.Trace, f.given["trace"])
	fill(&f.TLS, file.TLS, f.given["tls"])
	fill(&f.Audit, file.Audit, f.given["audit"])
	fill(&f.Waive, file.Waive, f.given["waive"])
	chaosGiven := f.given["chaos"] || f.given["chaos-faults"]
	fill(&f.Chaos, file.Chaos, chaosGiven)
	fill(&f.ChaosFaults, file.ChaosFaults, chaosGiven)
	if f.Chaos != "" { // The file may say how to shake, and leave it to a flag whether to.
		fill(&f.ChaosKinds, file.ChaosKinds, f.given["chaos-kinds"])
		fill(&f.ChaosIntensity, file.ChaosIntensity, f.given["chaos-intensity"])
	}
	if !f.given["user"] {
		for name, password := range file.Users {
			f.User = append(f.User, name+":"+password)
		}
	}
	return nil
}

func fill[T any](flag *T, fromFile T, given bool) {
	if !given {
		*flag = fromFile
	}
}

// addProjectTopics adds the file's topics to those of the flags.
func (p *projectFlags) addProjectTopics(o *lab.Options) (err error) {
	brokers, settings := o.Brokers, o.Config.Broker()
	if o.Snapshot == "" && settings.IsController && len(settings.Voters) == 1 { // Nothing else can bring more.
		brokers = max(brokers, 1)
	}
	flagged := len(o.Topics)
	if o.Topics, err = p.file.Topics(o.Topics, brokers); err != nil {
		return err
	}
	p.fileTopics = map[string]bool{}
	for _, t := range o.Topics[flagged:] {
		p.fileTopics[t.Name] = true
	}
	return nil
}
