"""In a clone: packages/build, then pip install dist/*.whl -r examples/python/requirements.txt, then pytest here."""

import threading
from collections.abc import Iterator

import pytest
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from minikafka import Cluster


def bill(bootstrap: str, stop: threading.Event) -> None:
    """The application: it commits an order once it has written its invoice."""
    producer = Producer({"bootstrap.servers": bootstrap})
    consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": "billing", "auto.offset.reset": "earliest"})
    consumer.subscribe(["orders"])
    while not stop.is_set():
        if (order := consumer.poll(0.05)) and not order.error():
            producer.produce("invoices", order.key() + b":" + order.value())
            producer.flush()
            consumer.commit(order)
    consumer.close()


@pytest.fixture
def billing(minikafka: Cluster) -> Iterator[None]:
    stop = threading.Event()
    application = threading.Thread(target=bill, args=[minikafka.bootstrap, stop])
    application.start()
    yield
    stop.set()
    application.join()


@pytest.mark.usefixtures("billing")
def test_every_order_gets_an_invoice(minikafka: Cluster) -> None:
    minikafka.produce("orders", b"tea", key=b"7")
    minikafka.wait_caught_up("billing")  # On timeout, the error says why.
    assert [r.value for r in minikafka.consume("invoices")] == [b"7:tea"]


def send(minikafka: Cluster, value: str) -> KafkaError | None:
    """Writes to orders with acks=all and no retries, and returns the error."""
    outcomes: list[KafkaError | None] = []
    producer = Producer({"bootstrap.servers": minikafka.bootstrap, "acks": "all", "retries": 0})
    producer.produce("orders", value, partition=0, on_delivery=lambda error, _: outcomes.append(error))
    producer.flush(30)
    return outcomes[0]


@pytest.mark.minikafka(brokers=3, topics=["orders:1:3:min.insync.replicas=2"])
def test_writes_are_refused_below_min_insync_replicas(minikafka: Cluster) -> None:
    minikafka.node(3).kill()
    assert send(minikafka, "two replicas are enough") is None

    minikafka.node(2).kill()
    error = send(minikafka, "one is not")
    assert error and error.code() == KafkaError.NOT_ENOUGH_REPLICAS

    minikafka.node(2).start()
    assert send(minikafka, "two again") is None


def test_a_consumer_overtaken_by_retention_skips_what_it_never_read(minikafka: Cluster) -> None:
    minikafka.produce("orders", "read", partition=0)
    minikafka.produce("orders", "never read", partition=0)
    consumer = Consumer({"bootstrap.servers": minikafka.bootstrap, "group.id": "shop", "auto.offset.reset": "earliest"})

    minikafka.advance("8d")  # The default retention is 7 days.
    assert send(minikafka, "fresh") is None

    consumer.assign([TopicPartition("orders", 0, 1)])
    message = consumer.poll(30)
    consumer.close()
    assert message and (message.offset(), message.value()) == (2, b"fresh")
