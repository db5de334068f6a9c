// Package remote has the subcommands that call a running broker's HTTP API, and print its answers.
package remote

// Commands is their grammar, in the groups that --help shows.
// Each command's struct holds its flags, and has a Run method or subcommands.
type Commands struct {
	Data struct {
		Topic   topicCommands  `cmd:"" help:"Create, list, describe, alter and delete topics."`
		Produce produceCommand `cmd:"" help:"Write lines, JSON lines or filler to a topic."`
		Consume consumeCommand `cmd:"" help:"Print the records of a topic, or wait for those that match."`
		Group   groupCommands  `cmd:"" help:"List, describe, delete, reset, evict from and rebalance consumer groups."`
		Schema  schemaCommands `cmd:"" help:"List, show, register, check and delete the registry's schemas."`
	} `embed:"" group:"Work with topics, records and groups:"`

	Ask struct {
		Status   statusCommand   `cmd:"" help:"Show the nodes, and each partition's leader, ISR, lag and troubles."`
		Explain  explainCommand  `cmd:"" help:"Say why a topic's segments are still there, or a --group gets no records."`
		Troubles troublesCommand `cmd:"" help:"Show the warnings, refused requests and stuck groups: why a test failed."`
		Clients  clientsCommand  `cmd:"" help:"Show who is connected, what each reads and writes, and its last error."`
		Trace    traceCommand    `cmd:"" help:"Print the requests of clients, with their outcomes."`
		Disk     diskCommand     `cmd:"" help:"Show what takes the space, when it runs out, and what would free some."`
		Config   configCommand   `cmd:"" help:"Show each setting in force, its source, and what it overrides."`
	} `embed:"" group:"Find out why:"`

	Test struct {
		Wait     waitCommand      `cmd:"" help:"Wait for a broker to answer, a group to catch up, or records to arrive."`
		Test     testCommands     `cmd:"" help:"Begin or end one test of a suite, from any language."`
		Reset    resetCommand     `cmd:"" help:"Return the cluster to how it started."`
		Snapshot snapshotCommands `cmd:"" help:"Save the whole cluster in a file, or return it to one."`
		Audit    auditCommand     `cmd:"" help:"Say what the application got wrong. The broker must start with --audit."`

		ClientSettings clientSettingsCommand `cmd:"" help:"Print a client's properties: address, login, CA and short timers."`
	} `embed:"" group:"Set up and check a test:"`

	Age struct {
		Advance advanceCommand `cmd:"" help:"Make everything older, and run retention and compaction."`
		Roll    rollCommand    `cmd:"" help:"Close a topic's active segments."`
		Compact compactCommand `cmd:"" help:"Roll and compact a topic now."`
	} `embed:"" group:"Skip time:"`

	Break struct {
		Node  nodeCommands  `cmd:"" help:"Kill, stop, start, pause, resume, isolate, lag or heal a node."`
		Fault faultCommands `cmd:"" help:"Make clients' requests fail, wait or vanish."`
		Chaos chaosCommands `cmd:"" help:"Start or stop shaking clients with what a real cluster does to them."`
	} `embed:"" group:"Break things:"`
}
