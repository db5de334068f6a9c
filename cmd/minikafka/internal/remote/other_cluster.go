package remote

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
)

// reportFlags are those of a report that another cluster can give too.
type reportFlags struct {
	apiFlags
	Other foreign.Flags `embed:""`
}

var errTwoClusters = errors.New("--http names a minikafka, and --bootstrap-server another cluster; give one of them")

// showReport is show, unless the flags name another cluster. Then read makes the report.
func showReport[T any](ctx context.Context, f *reportFlags, call apiCall, read func(*reports.Reader) (*T, error),
	render func(*console.Printer, *T),
) error {
	if !f.Other.Given() {
		return show(ctx, &f.apiFlags, call, render)
	}
	if f.HTTP != "" {
		return errTwoClusters
	}
	report, err := reports.Read(ctx, f.Other, read)
	if err != nil {
		return err
	}
	if f.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	p := console.NewPrinter(os.Stdout)
	render(p, report)
	return p.Flush()
}
