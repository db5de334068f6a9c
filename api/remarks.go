package api

import "github.com/minikafka/minikafka/log"

// Remarks end every report.
type Remarks struct {
	Warnings []Warning `json:"warnings"`
	// SilentNodes are brokers that are stopped or did not answer, and whose part of the report is missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
	// Unknown is what another cluster did not tell.
	Unknown []Withheld `json:"unknown,omitempty"`
	// Sample is what was read to make the report's estimates, if anything was.
	Sample *Sample `json:"sample,omitempty"`
}

// Warning is one of the classic mistakes with retention, seen on a topic.
type Warning struct {
	Code    log.Mistake `json:"code"`
	Topic   string      `json:"topic"`
	Group   string      `json:"group,omitempty"`
	Message string      `json:"message"`
}

// Withheld is something that a report lacks.
type Withheld struct {
	What string `json:"what"` // Such as "the settings".
	Why  string `json:"why"`  // It names the permission, if one is missing.
	// Topics or Groups are those of which it is unknown. Without either, it is about the cluster.
	Topics []string `json:"topics,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// Sample counts the batches that were read.
type Sample struct {
	Partitions int   `json:"partitions"`
	Batches    int64 `json:"batches"`
	Records    int64 `json:"records"`
	SizeBytes  int64 `json:"sizeBytes"`
}
