// Package broker is one node of a cluster: its listeners, Kafka's APIs, and the coordinators behind them.
//
// To start a broker, use package lab. To read one, begin at conn.go, which turns bytes into requests, and api.go,
// which gives each to its handler. Every API has a file named after it. What stays true:
//   - A connection's replies leave in the order of its requests.
//   - Bytes that are no request end their own connection and nothing else.
//   - ApiVersions advertises exactly the table that dispatches.
//   - Each topic, partition or group in a request has its own outcome.
package broker
