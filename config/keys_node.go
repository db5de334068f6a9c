package config

import "slices"

var (
	httpAddress = rule{phrase: "HOST:PORT or off", accepts: func(value string) bool {
		_, _, err := splitHostPort(value)
		return err == nil || value == "off"
	}}
	hostAndPort = rule{phrase: "HOST:PORT", accepts: func(value string) bool {
		return value != "off" && httpAddress.accepts(value)
	}}
	assignors = rule{phrase: "a list out of uniform, range", accepts: func(value string) bool {
		unknown := func(name string) bool { return name != "uniform" && name != "range" }
		return value != "" && !slices.ContainsFunc(assignorNames(splitList(value)), unknown)
	}}
)

// nodeSections are the broker keys about the node, its network and its coordinators.
var nodeSections = []section{
	{title: "Node and cluster", keys: []key{
		{"node.id", TypeInt, "1", atLeast(0), plain, "This node's number, unique in its cluster."},
		{"broker.id", TypeInt, "-1", atLeast(-1), plain, "The older name of node.id."},
		{
			"broker.rack", TypeString, null, anything, plain,
			"The rack that this broker reports. Replicas are spread over racks.",
		},
		{
			"minikafka.broker.racks", TypeList, "", anything, plain,
			"For nodes that share their settings, as under --brokers: the racks of nodes 1, 2 and so on, in a cycle. " +
				"broker.rack beats it.",
		},
		{
			"replica.selector.class", TypeString, null, anything, plain,
			"With " + rackAwareSelector + ", a consumer with client.rack is sent to a replica in that rack. " +
				"With any other class, it reads from the leader.",
		},
		{
			"process.roles", TypeList, "broker,controller", oneOf("broker", "controller"), plain,
			"Whether this node serves clients (broker), votes on metadata (controller), or both.",
		},
		{"log.dirs", TypeList, null, anything, plain, "The folders that hold the partitions."},
		{"log.dir", TypeList, "minikafka-data", notEmpty, plain, "Stands in for log.dirs if that is not set."},
		{
			"metadata.log.dir", TypeString, null, anything, plain,
			"The folder for the Raft log. By default, the first of log.dirs.",
		},
		{
			"minikafka.cluster.id", TypeString, null, anything, plain,
			"The id that a new cluster takes, also read from CLUSTER_ID. By default, a random one.",
		},
		{
			ReleaseKey, TypeString, string(LatestRelease), knownRelease, plain,
			"Clients get only the APIs, versions and features of this release. It is what --kafka-version sets.",
		},
		{
			"controller.quorum.voters", TypeList, "", anything, plain,
			"The controllers, each as ID@HOST:PORT. Without it, the node is its own quorum.",
		},
		{
			"controller.quorum.bootstrap.servers", TypeList, "", anything, plain,
			"Accepted in place of the voters on a node that is its own quorum.",
		},
		{
			"controller.listener.names", TypeList, null, anything, plain,
			"The listeners for Raft and heartbeats. Nodes dial the first.",
		},
		{
			"broker.heartbeat.interval.ms", TypeInt, "200", atLeast(1), plain,
			"How often a broker tells the controllers that it is alive. Kafka's default is 2000.",
		},
		{
			"broker.session.timeout.ms", TypeInt, "1000", atLeast(1), plain,
			"A broker that is silent for this long is fenced. Kafka's default is 9000.",
		},
		{
			"initial.broker.registration.timeout.ms", TypeInt, "60000", atLeast(1), plain,
			"How long a starting broker tries to join its cluster.",
		},
		{
			"controlled.shutdown.enable", TypeBoolean, "true", anything, plain,
			"Whether a stopping broker first hands over the partitions that it leads.",
		},
	}},
	{title: "Topics", keys: []key{
		{
			"auto.create.topics.enable", TypeBoolean, "true", anything, plain,
			"Whether asking for a topic's metadata may create it.",
		},
		{
			"num.partitions", TypeInt, "1", atLeast(1), plain,
			"The partitions of a topic that is created without a count.",
		},
		{
			"default.replication.factor", TypeInt, "1", between(1, 32767), plain,
			"The replicas of a topic that is created without a count.",
		},
		{"delete.topic.enable", TypeBoolean, "true", anything, plain, "Whether topics can be deleted."},
		{
			"minikafka.max.partitions", TypeInt, "100000", atLeast(1), plain,
			"The most partitions that the cluster may have.",
		},
	}},
	{title: "Network", keys: []key{
		{
			"listeners", TypeList, "PLAINTEXT://localhost:9092", notEmpty, perBroker,
			"The ports to serve, each as NAME://HOST:PORT. An empty host is every interface, and port 0 a free one.",
		},
		{
			"advertised.listeners", TypeList, null, anything, plain,
			"The addresses that clients are told. A listener on every interface tells each client the address that it" +
				" dialled.",
		},
		{
			"listener.security.protocol.map", TypeString,
			"SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT", anything, perBroker,
			"Each listener's protocol, as NAME:PROTOCOL.",
		},
		{
			"inter.broker.listener.name", TypeString, null, anything, plain,
			"The listener that brokers use among themselves.",
		},
		{
			"security.inter.broker.protocol", TypeString, "PLAINTEXT",
			oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"), plain,
			"Picks that listener by its protocol's name instead.",
		},
		{
			"minikafka.http.listener", TypeString, "127.0.0.1:8092", httpAddress, plain,
			"The address of the HTTP API and the web page, or off.",
		},
		{"minikafka.schema.registry.enable", TypeBoolean, "false", anything, plain, "Serves a schema registry too."},
		{
			"minikafka.schema.registry.listener", TypeString, "127.0.0.1:8081", hostAndPort, plain,
			"The address of the schema registry.",
		},
		{
			"minikafka.schema.registry.allow.anonymous", TypeBoolean, "false", anything, plain,
			"Lets anyone read, register and delete schemas, even where Kafka's clients need a login or an ACL.",
		},
		{
			"minikafka.schema.registry.compatibility.level", TypeString, "BACKWARD",
			anyCase("NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE"),
			plain, "The registry's level of compatibility, until PUT /config sets another.",
		},
		{
			"minikafka.schema.registry.allowed.origins", TypeList, "", anything, plain,
			"The sites whose pages may call the registry, such as http://localhost:8000, or * for all.",
		},
		{
			"minikafka.schema.registry.allowed.methods", TypeList, "GET,POST,HEAD", anything, plain,
			"The HTTP methods that those pages may use.",
		},
		{"socket.request.max.bytes", TypeInt, "104857600", atLeast(1), plain, "The largest request."},
		{
			"queued.max.request.bytes", TypeLong, "-1", anything, plain,
			"The most bytes that requests of all connections hold at once. -1 leaves it to the broker.",
		},
		{"max.connections", TypeInt, maxInt, atLeast(0), live, "The most open connections. The default stands for 10,000."},
		{"max.connections.per.ip", TypeInt, maxInt, atLeast(0), live, "The most open connections from one address."},
		{
			"connections.max.idle.ms", TypeLong, "600000", anything, plain,
			"A connection that is idle for this long is closed.",
		},
		{
			"request.timeout.ms", TypeInt, "30000", atLeast(1), plain,
			"How long a request waits for the controller if it has no timeout of its own.",
		},
		{"fetch.max.bytes", TypeInt, "57671680", atLeast(1024), plain, "The most record bytes in one Fetch response."},
		{"max.incremental.fetch.session.cache.slots", TypeInt, "1000", atLeast(0), plain, "The most fetch sessions."},
		{
			"max.request.partition.size.limit", TypeInt, "2000", atLeast(1), plain,
			"The most partitions in one DescribeTopicPartitions response.",
		},
	}},
}
