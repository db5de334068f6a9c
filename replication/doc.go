// Package replication makes a cluster out of nodes, in two layers, as Kafka's KRaft mode does.
//
// Metadata goes through Raft. A [Voter] holds a copy of the Raft log, and the one that leads is the controller:
// it decides every leader and every ISR.
//
// Records do not. A [Member] is one broker's part: it registers, sends heartbeats, follows the metadata, and moves its
// local replicas toward it. Each [Partition] that it leads takes writes and tracks its followers; each that it follows
// fetches from the leader like a consumer. What stays true:
//   - A write is committed once every replica in the ISR has it, and the ISR is not below its minimum.
//   - A leader changes its ISR only through the controller. Cut off, it commits nothing, so it needs no lease.
//   - A follower cuts its log only where the leader's epochs say that they differ, never at the high watermark.
//
// A single node runs the same code with one voter, and calls it directly.
//
// Programs that embed a broker use package lab. This one is exported to be read.
package replication
