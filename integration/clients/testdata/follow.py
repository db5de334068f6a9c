"""Reads the topic NAME in the group NAME, with the consumer protocol, until it is killed."""

import sys

from confluent_kafka import Consumer

bootstrap, name = sys.argv[1:]
consumer = Consumer(
    {"bootstrap.servers": bootstrap, "group.id": name, "group.protocol": "consumer", "auto.offset.reset": "earliest"}
)
consumer.subscribe([name])
while True:
    consumer.poll(1)
