"""Run with pytest, with minikafka on the PATH."""

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition

from conftest import Minikafka


def send(kafka: Minikafka, value: str) -> KafkaError | None:
    """Writes to orders with acks=all and no retries, and returns the error."""
    outcomes: list[KafkaError | None] = []
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "acks": "all", "retries": 0})
    producer.produce("orders", value, on_delivery=lambda error, _: outcomes.append(error))
    producer.flush(30)
    return outcomes[0]


def test_writes_are_refused_below_min_insync_replicas(kafka: Minikafka) -> None:
    kafka.post("/v1/topics", name="orders", replicationFactor=3, configs={"min.insync.replicas": "2"})

    kafka.post("/v1/nodes/3/kill")
    assert send(kafka, "two replicas are enough") is None

    kafka.post("/v1/nodes/2/kill")
    error = send(kafka, "one is not")
    assert error and error.code() == KafkaError.NOT_ENOUGH_REPLICAS

    kafka.post("/v1/nodes/2/start")
    assert send(kafka, "two again") is None


def test_a_consumer_overtaken_by_retention_skips_what_it_never_read(kafka: Minikafka) -> None:
    kafka.post("/v1/topics", name="orders")
    kafka.post("/v1/topics/orders/records", records=[{"value": "read"}, {"value": "never read"}])
    consumer = Consumer({"bootstrap.servers": kafka.bootstrap, "group.id": "shop", "auto.offset.reset": "earliest"})

    kafka.post("/v1/advance", duration="8d")  # The default retention is 7 days.
    assert send(kafka, "fresh") is None

    consumer.assign([TopicPartition("orders", 0, 1)])
    message = consumer.poll(30)
    consumer.close()
    assert message and (message.offset(), message.value()) == (2, b"fresh")
