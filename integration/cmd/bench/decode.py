"""Prints COUNT Avro records as JSON, as a script with confluent-kafka would: BOOTSTRAP REGISTRY TOPIC COUNT."""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext


def main(bootstrap: str, registry: str, topic: str, count: str) -> None:
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry}))
    context = SerializationContext(topic, MessageField.VALUE)
    consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": "bench", "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    left = int(count)
    while left > 0:
        messages = consumer.consume(min(left, 1000), timeout=30)
        if not messages:
            sys.exit(f"{left} records did not come")
        for message in messages:
            print(json.dumps(deserialize(message.value(), context), separators=(",", ":")))
        left -= len(messages)


main(*sys.argv[1:])
