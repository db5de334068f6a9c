"""An application that is started once, and outlives its tests. Each test sees only its own records."""

import asyncio
import json
import threading
from collections.abc import Iterator

import pytest
from confluent_kafka import Consumer, Producer
from minikafka import Cluster


def ship(bootstrap: str, stop: threading.Event) -> None:
    """The application: it sends a parcel for each request, or puts the request on the dead-letter topic."""
    producer = Producer({"bootstrap.servers": bootstrap, "enable.idempotence": True})
    consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": "shipping", "auto.offset.reset": "earliest"})
    consumer.subscribe(["requests"])
    while not stop.is_set():
        if (request := consumer.poll(0.05)) and not request.error():
            address = json.loads(request.value()).get("address")
            producer.produce("parcels" if address else "requests.DLT", request.value())
            producer.flush()
            consumer.commit(request)
    consumer.close()


@pytest.fixture(scope="module", autouse=True)
def shipping(minikafka_session: Cluster) -> Iterator[None]:
    minikafka_session.create_topic("requests")
    stop = threading.Event()
    application = threading.Thread(target=ship, args=[minikafka_session.bootstrap, stop])
    application.start()
    minikafka_session.wait_members("shipping", 1)
    yield
    stop.set()
    application.join()


@pytest.mark.parametrize("address", ["Mill Lane 1", "Harbour Road 2"])
def test_a_request_becomes_a_parcel(minikafka: Cluster, address: str) -> None:
    minikafka.produce("requests", {"address": address})
    minikafka.wait_idle()
    assert [json.loads(r.value) for r in minikafka.consume("parcels")] == [{"address": address}]
    minikafka.expect_empty("requests.DLT")


def test_a_request_without_an_address_is_set_aside(minikafka: Cluster) -> None:
    async def scenario() -> None:  # With pytest-asyncio or anyio, this is the test itself.
        await minikafka.aio.produce("requests", {})
        await minikafka.aio.wait_idle()
        assert len(await minikafka.aio.consume("requests.DLT")) == 1

    asyncio.run(scenario())
    minikafka.expect_empty("parcels")
