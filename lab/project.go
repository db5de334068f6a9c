package lab

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/project"
)

// takeProject fills the options that are not set from the project's file, and returns the file's settings.
// Without a Project, it returns nil.
func (o *Options) takeProject() (*config.Static, error) {
	if o.Project == "" {
		return nil, nil //nolint:nilnil // There are none.
	}
	if o.Config != nil {
		return nil, errors.New("both Project and Config are set, and each is a whole configuration; drop one")
	}
	file, err := project.Load(o.Project)
	if err != nil {
		return nil, err
	}
	if file.Path == "" {
		return nil, fmt.Errorf("there is no %s in %q or above it", project.FileName, o.Project)
	}
	o.Brokers = cmp.Or(o.Brokers, file.Brokers)
	o.Snapshot = cmp.Or(o.Snapshot, file.Snapshot)
	o.Fixtures = cmp.Or(o.Fixtures, file.Fixtures)
	o.Partitioner = cmp.Or(o.Partitioner, file.Partitioner)
	o.Chaos = cmp.Or(o.Chaos, file.ChaosOptions())
	o.Trace = o.Trace || file.Trace
	o.Audit = o.Audit || file.Audit
	o.TLS = o.TLS || file.TLS
	if o.Waive == nil {
		o.Waive = file.Waive
	}
	if o.Users == nil {
		o.Users = file.Users
	}
	brokers := o.Brokers
	if o.Snapshot == "" {
		brokers = max(brokers, 1)
	}
	if o.Topics, err = file.Topics(o.Topics, brokers); err != nil {
		return nil, err
	}
	return file.ConfigOnFreePorts(config.Sources{})
}
