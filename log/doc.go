// Package log stores partitions on disk in Kafka's own format, and deletes and compacts them by Kafka's rules.
//
// [Folders] locks a node's data folders, a [Store] holds all the logs in them and runs their background work, and a
// [Log] is one partition: a run of segment files, of which only the last is written to. Between any two calls:
//   - Start <= LastStable <= HighWatermark <= End.
//   - A record keeps its offset for life; compaction leaves gaps and never renumbers.
//   - Each segment ends at the offset where the next begins, even after compaction. A hole means that a file was lost.
//   - An append that has returned survives the death of the process. Below the recovery point, it survives a loss of
//     power too.
//   - Indexes, epochs and producer state hold nothing that the segments lack, so a damaged one is rebuilt.
//
// The rules are pure functions of a snapshot, in roll.go, retention.go and compaction.go. The background work acts on
// what they decide, and [Log.Explain] reports the same decision.
//
// Programs that embed a broker use package lab. This one is exported to be read.
package log
