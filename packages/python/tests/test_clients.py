import asyncio

import aiokafka
import aiokafka.admin
import confluent_kafka
import confluent_kafka.admin
import kafka
import pytest
from minikafka import MinikafkaError, WaitTimeout

pytestmark = pytest.mark.minikafka(users={"alice": 'a"b\\c', "bob": "secret"}, tls=True, topics="orders")


@pytest.mark.parametrize("protocol", [None, "consumer"])
def test_confluent_kafka_connects_by_its_settings_and_warns_of_none(minikafka, protocol, capfd):
    admin = confluent_kafka.admin.AdminClient(minikafka.client_settings("admin"))
    assert "orders" in admin.list_topics(timeout=30).topics
    producer = confluent_kafka.Producer(minikafka.client_settings("producer", user="bob"))
    producer.produce("orders", b"tea")
    assert producer.flush(30) == 0
    settings = minikafka.client_settings(group_protocol=protocol)
    consumer = confluent_kafka.Consumer(settings | {"group.id": "billing", "auto.offset.reset": "earliest"})
    consumer.subscribe(["orders"])
    assert consumer.poll(30).value() == b"tea"
    assert minikafka.describe_group("billing").type == (protocol or "classic")
    consumer.close()
    assert "CONFWARN" not in capfd.readouterr().err


def test_kafka_python_connects_by_its_settings(minikafka):
    def settings(role):
        return minikafka.client_settings(role, library="kafka-python")

    admin = kafka.KafkaAdminClient(**settings("admin"))
    producer = kafka.KafkaProducer(**settings("producer"))
    consumer = kafka.KafkaConsumer("orders", group_id="g", auto_offset_reset="earliest", **settings("consumer"))
    assert "orders" in admin.list_topics()
    producer.send("orders", b"tea").get(30)
    assert next(consumer).value == b"tea"
    for client in admin, producer, consumer:
        client.close()


def test_aiokafka_connects_by_its_settings(minikafka):
    def settings(role):
        return minikafka.client_settings(role, library="aiokafka")

    async def round_trip():
        admin = aiokafka.admin.AIOKafkaAdminClient(**settings("admin"))
        await admin.start()
        assert "orders" in await admin.list_topics()
        await admin.close()
        async with aiokafka.AIOKafkaProducer(**settings("producer")) as producer:
            await producer.send_and_wait("orders", b"tea")
        own = {"group_id": "g", "auto_offset_reset": "earliest"}
        async with aiokafka.AIOKafkaConsumer("orders", **own, **settings("consumer")) as consumer:
            return (await consumer.getone()).value

    assert asyncio.run(round_trip()) == b"tea"


def test_a_wait_names_the_timer_of_automatic_commits(minikafka):
    minikafka.produce("orders", b"tea")
    own = {"group.id": "billing", "auto.offset.reset": "earliest", "auto.commit.interval.ms": 600_000}
    consumer = confluent_kafka.Consumer(minikafka.client_settings() | own)
    consumer.subscribe(["orders"])
    assert consumer.poll(30).value() == b"tea"
    with pytest.raises(WaitTimeout, match=r'timer: auto\.commit\.interval\.ms held group "billing" up'):
        minikafka.wait_caught_up("billing", timeout=3)
    consumer.close()
    assert minikafka.wait_caught_up("billing").timers == []


def test_an_unknown_user_or_library_is_named(minikafka):
    with pytest.raises(MinikafkaError, match=r'"alise".*alice'):
        minikafka.client_settings(user="alise")
    with pytest.raises(ValueError, match="choose confluent-kafka"):
        minikafka.client_settings(library="pykafka")
