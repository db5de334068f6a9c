"""Takes the orders of driver_test.go with librdkafka."""

import os
import sys
import time
from collections.abc import Callable, Iterable

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

COMMON = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "log_level": 0, "reconnect.backoff.ms": 10,
          "reconnect.backoff.max.ms": 100, "retry.backoff.ms": 20, "retry.backoff.max.ms": 100,
          "topic.metadata.refresh.interval.ms": 1000}
PRODUCER = {**COMMON, "linger.ms": 0, "batch.num.messages": 1, "partitioner": "murmur2_random"}
SETTINGS = {
    "safe": {"enable.idempotence": True},
    "retrying": {"max.in.flight": 1},  # Which does not keep the order.
    "once": {"retries": 0},
    "acks1": {"acks": 1},
    "scattering": {"enable.idempotence": True, "partitioner": "consistent_random"},
}
left_open: list[Producer] = []


def send(producer: Producer, topic: str, pair: str, acknowledged: list[str]) -> None:
    key, value = pair.split("=")
    producer.produce(topic, key=key or None, value=value, on_delivery=lambda error, _: error or acknowledged.append(pair))


def write(topic: str, how: str, pairs: list[str], burst: bool = False) -> list[str]:
    producer = Producer({**PRODUCER, **SETTINGS[how]})
    producer.list_topics(topic)
    acknowledged: list[str] = []
    for pair in pairs:
        send(producer, topic, pair, acknowledged)
        if not burst:
            producer.flush()
    producer.flush()
    return acknowledged


def retrying(call: Callable[[], None]) -> None:
    while True:
        try:
            return call()
        except KafkaException as e:
            if not e.args[0].retriable():
                raise


def transact(topic: str, end: str, pairs: list[str]) -> list[str]:
    producer = Producer({**PRODUCER, "transactional.id": topic})
    retrying(producer.init_transactions)
    producer.list_topics(topic)
    while True:
        producer.begin_transaction()
        try:
            for pair in pairs:
                send(producer, topic, pair, [])
            if end == "leave":
                producer.flush()
                left_open.append(producer)
                return []
            # Without a timeout, it may wait for records that a failed transaction never sends.
            retrying(lambda: producer.commit_transaction(1))
            return pairs
        except KafkaException as e:
            if not e.args[0].txn_requires_abort():
                raise
            retrying(producer.abort_transaction)


def read(topic: str, protocol: str, numbers: list[str]) -> set[str]:
    count, seek = map(int, numbers)
    consumer = Consumer({**COMMON, "group.id": topic, "group.protocol": protocol, "auto.offset.reset": "earliest",
                         "enable.auto.commit": False, "fetch.wait.max.ms": 50, "fetch.error.backoff.ms": 20,
                         "coordinator.query.interval.ms": 200,
                         **({"heartbeat.interval.ms": 100} if protocol == "classic" else {})})

    def assigned(_: Consumer, partitions: list[TopicPartition]) -> None:
        if seek:
            consumer.assign([TopicPartition(topic, p.partition, seek) for p in partitions])

    consumer.subscribe([topic], on_assign=assigned)
    handled: set[str] = set()
    began = time.monotonic()
    while len(handled) < count:
        # Under the consumer protocol, it may never ask for its offsets again if the coordinator moves while it does.
        if not handled and time.monotonic() > began + 3:
            consumer.close()
            return read(topic, protocol, numbers)
        events = consumer.consume(5, 0.05)
        messages = [m for m in events if not m.error()]
        handled.update(f"{m.partition()}:{m.offset()}" for m in messages)
        try:
            if messages:
                consumer.commit(asynchronous=False)
        except KafkaException:
            pass  # The next commit covers them, or the records come again.
        if any(m.error() and "Failed to fetch committed offset" in m.error().str() for m in events):
            consumer.unsubscribe()  # It would not ask for them again until the next rebalance.
            consumer.subscribe([topic], on_assign=assigned)
    consumer.close()
    return handled


VERBS: dict[str, Callable[[str, str, list[str]], Iterable[str]]] = {
    "write": write, "burst": lambda topic, how, pairs: write(topic, how, pairs, True), "transact": transact, "read": read,
}
for line in sys.stdin:
    verb, topic, how, *rest = line.split()
    print(*VERBS[verb](topic, how, rest), flush=True)
