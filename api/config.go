package api

// ConfigReport is the settings in force, for the brokers or for one topic. Brokers may have different defaults, so
// even a topic's are listed by node.
type ConfigReport struct {
	Topic string       `json:"topic,omitempty"`
	Nodes []NodeConfig `json:"nodes"`
	Remarks
}

// NodeConfig is the settings as one broker resolves them, by key.
type NodeConfig struct {
	Node   int32         `json:"node"`
	Values []ConfigValue `json:"values"`
}

// ConfigValue is one key. A secret has no value here, nor in its settings.
type ConfigValue struct {
	Key       string    `json:"key"`
	Value     string    `json:"value"` // In the key's own unit.
	Secret    bool      `json:"secret,omitempty"`
	NoEffect  bool      `json:"noEffect,omitempty"` // minikafka accepts the key and does nothing with it.
	Setting   Setting   `json:"setting"`            // What decides, as it was spelt.
	Overrides []Setting `json:"overrides"`          // What that beats, strongest first.
}

// Setting is one value in one layer of the configuration, under the key and in the unit that it was given in.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"` // topic, broker, cluster, static or default.
	From   string `json:"from"`   // The same for people, with the file and line: "server.properties:12".
}
