package api

import "time"

// ClientList is who is connected, or lately was, in the order of their ids.
type ClientList struct {
	Clients []Client `json:"clients"`
	// SilentNodes are brokers that are stopped or did not answer. Their connections are missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Client is the connections that share a client id and a host. Programs that keep their library's default id, and run
// on one host, are one Client.
type Client struct {
	ClientID    string       `json:"clientId"` // Empty if it sent none, or no Kafka request at all.
	Host        string       `json:"host"`
	Software    string       `json:"software"` // Empty if the client does not say, as older ones do not.
	Version     string       `json:"version"`
	Principal   string       `json:"principal"`   // Empty if it has not logged in.
	Connections int          `json:"connections"` // How many are open.
	LastSeenAt  time.Time    `json:"lastSeenAt"`
	Groups      []string     `json:"groups"`
	Reads       []string     `json:"reads"` // Topics, as are Writes.
	Writes      []string     `json:"writes"`
	LastError   *ClientError `json:"lastError,omitempty"`
	// Problems are what keeps it from getting through to the brokers.
	Problems []Reason `json:"problems"`
}

// ClientError is an error that a Client got.
type ClientError struct {
	At      time.Time `json:"at"`
	API     string    `json:"api"`
	Error   string    `json:"error"`
	Topic   string    `json:"topic,omitempty"`
	Group   string    `json:"group,omitempty"`
	Message string    `json:"message,omitempty"`
	// InjectedBy is "fault" or "chaos" if the error came from there, and not from the broker's own work.
	InjectedBy string `json:"injectedBy,omitempty"`
	// Remedy says what a user can do about it, if anything.
	Remedy string `json:"remedy,omitempty"`
}
