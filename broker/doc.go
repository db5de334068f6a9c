// Package broker is one node of a cluster: its listeners, Kafka's APIs, and the coordinators behind them.
//
// Programs that embed a broker use package lab. To read one, follow a request: conn.go turns bytes into requests,
// door.go gives each to its handler and sees its outcome, and replies.go sends that back. Every API has a file
// named after it, and a row in a table such as the one in apis.go. What stays true:
//   - Every request passes the door, the broker's own too. No handler touches a socket.
//   - A connection's replies leave in the order of its requests.
//   - Bytes that are no request end their own connection and nothing else.
//   - ApiVersions advertises exactly the table that dispatches.
//   - Each topic, partition or group in a request has its own outcome.
package broker
