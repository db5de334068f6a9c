package remote

import (
	"github.com/minikafka/minikafka/api"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

func printRemarks(p *console.Printer, r api.Remarks) {
	if len(r.Warnings)+len(r.SilentNodes) > 0 {
		p.Linef("")
	}
	for _, w := range r.Warnings {
		p.Linef("Warning, %s: %s.", w.Topic, w.Message)
	}
	for _, id := range r.SilentNodes {
		p.Linef("Warning: node %d is stopped or did not answer, so its part is missing.", id)
	}
}
