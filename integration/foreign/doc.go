// Package foreign points minikafka's commands at Apache Kafka with --bootstrap-server. The tests share two brokers
// that want a login and check ACLs. Each test makes topics of its own, and a tap sees all that the commands send.
package foreign
