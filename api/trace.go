package api

import "time"

// TraceFilter picks requests. A field that is empty picks all.
type TraceFilter struct {
	Errors   bool   `query:"errors"`   // Only refusals and injected faults, without routine errors.
	ClientID string `query:"clientId"` // Only this client.
	Topic    string `query:"topic"`    // Only requests that name this topic.
	Group    string `query:"group"`    // Only requests that name this group. A Fetch names none.
	API      string `query:"api"`      // Only this API, as Kafka names it, such as Produce.
}

// Trace is the requests that the brokers have kept, oldest first.
type Trace struct {
	Requests []Request `json:"requests"`
	// SilentNodes are brokers that are stopped or did not answer. Their requests are missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Request is one request of a client, with its outcome. It never holds the contents of records.
type Request struct {
	At        time.Time `json:"at"` // Of the reply.
	Node      int32     `json:"node"`
	ClientID  string    `json:"clientId"`
	Host      string    `json:"host"`
	Principal string    `json:"principal,omitempty"`
	API       string    `json:"api"` // Connection stands for one that was closed for sending no valid request.
	Version   int16     `json:"version"`
	Groups    []string  `json:"groups,omitempty"`
	// Partitions lists up to 32, beginning with those that failed. MorePartitions says that some are left out.
	Partitions     []RequestPartition `json:"partitions,omitempty"`
	MorePartitions bool               `json:"morePartitions,omitempty"`

	Error   string `json:"error"` // The name of the first, or empty.
	Message string `json:"message,omitempty"`
	Fault   string `json:"fault,omitempty"` // What an injected fault did to the request.
	// InjectedBy is "fault" or "chaos" if the error came from there, and not from the broker's own work.
	InjectedBy string `json:"injectedBy,omitempty"`
	// Routine marks an error that healthy clients get too, as a step of the protocol or the answer to a probe.
	Routine bool `json:"routine,omitempty"`
	// Remedy says what a user can do about the error, if anything.
	Remedy string  `json:"remedy,omitempty"`
	TookMs float64 `json:"tookMs"`
	// AfterGap tells a follower that it fell behind, and has missed requests before this one.
	AfterGap bool `json:"afterGap,omitempty"`
}

// RequestPartition is a partition, or a whole topic, that a Request was about.
type RequestPartition struct {
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition,omitempty"`
	// Offset is the one that was asked for, found or committed, or else the first that was written.
	Offset     *int64 `json:"offset,omitempty"`
	LastOffset *int64 `json:"lastOffset,omitempty"` // Set if records were written or sent.
	Error      string `json:"error,omitempty"`
}
