import asyncio
import sys
from itertools import islice

client, bootstrap, topic, codec = sys.argv[1:]
RECORDS = [(b"k%d" % i, b"v%d" % i) for i in range(200)]
GROUP = dict(bootstrap_servers=bootstrap, group_id=topic, auto_offset_reset="earliest")


def show(key: bytes, value: bytes) -> None:
    print(f"{key.decode()}={value.decode()}")


def confluent(protocol: str = "classic") -> None:
    from confluent_kafka import Consumer, Producer

    producer = Producer({"bootstrap.servers": bootstrap, "compression.type": codec, "enable.idempotence": True})
    for key, value in RECORDS:
        producer.produce(topic, value, key)
    producer.flush()
    newer = {} if protocol == "classic" else {"group.protocol": protocol}  # Version 2.3 lacks the key.
    consumer = Consumer({k.replace("_", "."): v for k, v in GROUP.items()} | newer)
    consumer.subscribe([topic])
    for _ in RECORDS:
        message = consumer.poll()
        show(message.key(), message.value())
    consumer.close()


def confluent848() -> None:
    confluent("consumer")


def kafka_python() -> None:
    from kafka import KafkaConsumer, KafkaProducer

    producer = KafkaProducer(bootstrap_servers=bootstrap, compression_type=codec)
    for key, value in RECORDS:
        producer.send(topic, value, key)
    producer.close()
    consumer = KafkaConsumer(topic, **GROUP)
    for message in islice(consumer, len(RECORDS)):
        show(message.key, message.value)
    consumer.close()


def aio() -> None:
    from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

    async def run() -> None:
        async with AIOKafkaProducer(bootstrap_servers=bootstrap, compression_type=codec) as producer:
            for key, value in RECORDS:
                await producer.send(topic, value, key)
        async with AIOKafkaConsumer(topic, **GROUP) as consumer:
            for _ in RECORDS:
                message = await consumer.getone()
                show(message.key, message.value)

    asyncio.run(run())


globals()[client]()
