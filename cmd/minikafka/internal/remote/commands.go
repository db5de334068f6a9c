// Package remote has the subcommands that call a running broker's HTTP API, and print its answers.
package remote

// Group is commands that --help shows together.
type Group struct {
	Title    string
	Commands []Command
}

// Command is one row of the table of commands.
type Command struct {
	Name, Help string
	Grammar    any // For kong: a pointer to a struct that holds the flags, and has a Run method or subcommands.
}

// Cmd makes a row.
func Cmd(name string, grammar any, help string) Command { return Command{name, help, grammar} }

// Commands are those of this package.
func Commands() []Group {
	return []Group{{Title: "Work with topics, records and groups:", Commands: []Command{
		Cmd("topic", &topicCommands{}, "Create, list, describe, alter and delete topics."),
		Cmd("produce", &produceCommand{}, "Write lines, JSON lines or filler to a topic."),
		Cmd("consume", &consumeCommand{}, "Print the records of a topic, or wait for those that match."),
		Cmd("group", &groupCommands{}, "List, describe, delete, reset, evict from and rebalance consumer groups."),
		Cmd("schema", &schemaCommands{}, "List, show, register, check and delete the registry's schemas."),
	}}, {Title: "Find out why:", Commands: []Command{
		Cmd("status", &statusCommand{}, "Show the nodes, and each partition's leader, ISR, lag and troubles."),
		Cmd("explain", &explainCommand{}, "Say why a topic's segments are still there, or a --group gets no records."),
		Cmd("troubles", &troublesCommand{}, "Show the warnings, refused requests and stuck groups: why a test failed."),
		Cmd("clients", &clientsCommand{}, "Show who is connected, what each reads and writes, and its last error."),
		Cmd("trace", &traceCommand{}, "Print the requests of clients, with their outcomes."),
		Cmd("disk", &diskCommand{}, "Show what takes the space, when it runs out, and what would free some."),
		Cmd("config", &configCommand{}, "Show each setting in force, its source, and what it overrides."),
	}}, {Title: "Set up and check a test:", Commands: []Command{
		Cmd("wait", &waitCommand{}, "Wait for a broker to answer, a group to catch up, or records to arrive."),
		Cmd("test", &testCommands{}, "Begin or end one test of a suite, from any language."),
		Cmd("reset", &resetCommand{}, "Return the cluster to how it started."),
		Cmd("snapshot", &snapshotCommands{}, "Save the whole cluster in a file, or return it to one."),
		Cmd("audit", &auditCommand{}, "Say what the application got wrong. The broker must start with --audit."),
		Cmd("client-settings", &clientSettingsCommand{}, "Print a client's address, login, CA and short timers."),
	}}, {Title: "Skip time:", Commands: []Command{
		Cmd("advance", &advanceCommand{}, "Make everything older, and run retention and compaction."),
		Cmd("roll", &rollCommand{}, "Close a topic's active segments."),
		Cmd("compact", &compactCommand{}, "Roll and compact a topic now."),
	}}, {Title: "Break things:", Commands: []Command{
		Cmd("node", &nodeCommands{}, "Kill, stop, start, pause, resume, isolate, lag or heal a node."),
		Cmd("fault", &faultCommands{}, "Make clients' requests fail, wait or vanish."),
		Cmd("chaos", &chaosCommands{}, "Start or stop shaking clients with what a real cluster does to them."),
	}}}
}
