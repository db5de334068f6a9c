package api

// ClientOptions say whose ClientSettings are wanted.
type ClientOptions struct {
	// Role is consumer, which is the default, producer or admin. Clients refuse, or warn of, the settings of another role.
	Role string `json:"role,omitempty"`
	// Library gives the properties their names: java, which is the default, or librdkafka.
	Library string `json:"library,omitempty"`
	// User is the one to log in as, if the cluster has users. By default it is the first by name.
	User string `json:"user,omitempty"`
	// GroupProtocol is a consumer's group.protocol: classic, which is the default, or consumer. It is share for a member
	// of a share group, which takes no such key.
	GroupProtocol string `json:"groupProtocol,omitempty"`
}

// ClientSettings connect a client to the cluster, with timers that are short enough for a test. Properties has them as
// Java and librdkafka take them. The other fields have the same for other libraries.
type ClientSettings struct {
	Properties map[string]string `json:"properties"`

	Addrs    []string `json:"addrs"`
	Protocol string   `json:"protocol"` // PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
	// The login is one of the cluster's own users. It is empty if the broker's settings define the logins instead.
	Mechanism string `json:"mechanism,omitempty"`
	User      string `json:"user,omitempty"`
	Password  string `json:"password,omitempty"`
	// CAFile is the certificate to trust. It is empty if the broker's settings bring the certificates.
	CAFile string `json:"caFile,omitempty"`

	// A timer is left out if the role, or the group protocol, has no such timer.
	HeartbeatMs       int `json:"heartbeatMs,omitempty"`
	AutoCommitMs      int `json:"autoCommitMs,omitempty"`
	FetchWaitMs       int `json:"fetchWaitMs,omitempty"`
	MetadataRefreshMs int `json:"metadataRefreshMs,omitempty"`
	MaxReconnectMs    int `json:"maxReconnectMs"`
}
