package config

const rackAwareSelector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"

func resolveRack(v view, nodeID int32) string {
	racks := v.list("minikafka.broker.racks")
	if v.isSet("broker.rack") || len(racks) == 0 {
		return v.text("broker.rack")
	}
	return racks[(int(nodeID)+len(racks)-1)%len(racks)]
}
