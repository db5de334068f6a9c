package api

import "github.com/minikafka/minikafka/log"

// Remarks end every report.
type Remarks struct {
	Warnings []Warning `json:"warnings"`
	// SilentNodes are brokers that are stopped or did not answer, and whose part of the report is missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Warning is one of the classic mistakes with retention, seen on a topic.
type Warning struct {
	Code    log.Mistake `json:"code"`
	Topic   string      `json:"topic"`
	Group   string      `json:"group,omitempty"`
	Message string      `json:"message"`
}
