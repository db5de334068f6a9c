// Package quorum commits metadata changes with Raft. It is the only package that knows hashicorp/raft and bolt.
//
//   - A change that Commit reports as committed is in the logs of a majority of voters. Any error means "unknown".
//   - The voters are fixed when the cluster is first started.
//   - A voter that starts with an empty log, or an older copy, does not vote until that is known to be safe.
//
// It departs from the defaults of hashicorp/raft in these ways:
//
//   - The first election waits for no timeout. The voter with the longest log, and then the lowest id, stands as soon
//     as another could vote for it.
//   - The transport tries a dead follower again every 50 ms, where the library backs off for up to 10 s.
//   - A dead leader is noticed at once if its port refuses connections, and then the voter with the longest log stands.
//     A silent one is noticed after 400 ms, and the voters stand in turn. The library takes one to three seconds.
//   - The timeouts are not fixed. They back off to four times the delay of a late timer or a slow vote, up to 6.4 s,
//     and then halve every 4 s. Meanwhile nodes ask for the controller less often, and a leader does not wait for the
//     answers to its heartbeats.
//   - There is one heartbeat every 200 ms, and not ten at random times in each timeout. It goes on the same beat as the
//     brokers' heartbeats and the followers' idle fetches, so an idle cluster seldom wakes.
//   - The log holds node ids and no addresses. An id is resolved at each dial.
//   - A failed write neither deposes the leader nor panics. The store frees the disk reserve and tries again.
//   - A sole voter does not sync each term, vote and no-op, but writes them with its next change.
//   - A snapshot is taken after 256 entries or 1 MiB of them, which bounds a restart.
package quorum
