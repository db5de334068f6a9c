// Package simulation runs three real nodes, each with two data folders, over a fake network and fake disks in a
// testing/synctest bubble. Idempotent and transactional producers, consumers at both isolation levels, an offset
// committer, two members of a share group and a writer of a compacted table work while it:
//
//   - kills, stops and isolates nodes, cuts power, and cuts links one way or delays them. A pause holds all of a node's
//     traffic;
//   - wipes a node or one folder, breaks a folder, and puts back copies of a node's folders or of its Raft log;
//   - moves replicas between folders, skips time, and empties a topic.
//
// The checker fails a history for an acknowledged record that is lost, duplicated, reordered or never readable; an
// offset with two values; an aborted read or a torn transaction; a lost offset commit; a deleted key or record that is
// back; replicas that show a read_committed consumer different contents; a record that a share group loses, accepts
// twice, or gets from one leader while it is held; and consumers that stay stuck with no new writes.
//
// A second kind of history breaks nothing. One client writes, commits or deletes, one request at a time, while topics
// come and go and replicas move. It fails if a request waits for a timer, which is how a lost wake-up shows.
//
// A third kind copies files from the running cluster: a node, a partition's folder, or the Raft log of one voter or of
// all. Later it ends the nodes, puts the copy back, and starts them in any order, with min.insync.replicas from 1 to 3.
//
// A fourth kind runs the real binary on a real disk. It saves and loads snapshots, resets with fixtures and skips time,
// and kills the broker at random instants. The cluster must then hold all of its old contents or all of the new.
//
// A fifth kind plays a consumer group by hand against package lab, with lagging followers and transactions. It checks
// each wait and each reason of an explanation against what it knows to be true.
//
//	go test ./integration/simulation                                # a few of each kind
//	SIM_HISTORIES=5000 go test -timeout 0 ./integration/simulation  # more
//	SIM_ALL=1 SIM_SEED=100 go test -v ./integration/simulation      # from seed 100, one at a time, past any failure
//	go test -tags long -v ./integration/simulation                  # 200, and the mutants
//
// A seed repeats the choice of faults, though not the order in which goroutines run. So a history that fails keeps
// the brokers' log, their data folders and what its clients did, and prints "kept PATH". The first three kinds hold their
// Raft logs in memory, and those are not kept.
//
// The mutants are the broker built with a classic mistake: acknowledging before replication, truncating to the high
// watermark, and forgetting a deletion that a replica missed. The histories must expose each.
package simulation
