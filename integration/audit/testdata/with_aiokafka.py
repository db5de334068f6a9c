"""Takes the orders of driver_test.go with aiokafka."""

import asyncio
import contextlib
import logging
import os
import random
import sys

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError

COMMON = {"bootstrap_servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "retry_backoff_ms": 20}
SETTINGS = {
    "safe": {"enable_idempotence": True},
    "retrying": {"acks": "all"},
    "acks1": {"acks": 1},
    "scattering": {"enable_idempotence": True, "partitioner": lambda key, partitions, _: random.choice(partitions)},
}


async def send(producer: AIOKafkaProducer, topic: str, pair: str) -> asyncio.Future:
    key, value = pair.encode().split(b"=")
    return await producer.send(topic, value, key or None)


async def write(topic: str, how: str, pairs: list[str], burst: bool) -> list[str]:
    replies = []
    async with AIOKafkaProducer(**COMMON, **SETTINGS[how]) as producer:
        for pair in pairs:
            replies.append(await send(producer, topic, pair))
            await (asyncio.sleep(0) if burst else asyncio.wait(replies))
        await asyncio.wait(replies)
    return [pair for pair, reply in zip(pairs, replies) if not reply.exception()]


async def transact(topic: str, end: str, pairs: list[str]) -> list[str]:
    producer = AIOKafkaProducer(**COMMON, transactional_id=topic)
    await producer.start()
    await producer.begin_transaction()
    await asyncio.gather(*[await send(producer, topic, pair) for pair in pairs])
    if end == "leave":
        return []
    await producer.commit_transaction()
    await producer.stop()
    return pairs


async def read(topic: str, count: int, seek: int) -> set[str]:
    consumer = AIOKafkaConsumer(**COMMON, group_id=topic, auto_offset_reset="earliest", enable_auto_commit=False,
                                isolation_level="read_committed", fetch_max_wait_ms=50, heartbeat_interval_ms=100)

    class Seeker(ConsumerRebalanceListener):
        def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
            pass

        def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
            for partition in assigned if seek else []:
                consumer.seek(partition, seek)

    consumer.subscribe([topic], listener=Seeker())
    handled: set[str] = set()
    await consumer.start()
    while len(handled) < count:
        for messages in (await consumer.getmany(timeout_ms=50, max_records=5)).values():
            handled.update(f"{m.partition}:{m.offset}" for m in messages)
        with contextlib.suppress(KafkaError):  # The next commit covers them, or the records come again.
            await consumer.commit()
    with contextlib.suppress(asyncio.CancelledError):  # It lets that out if a fetch is waiting to be retried.
        await consumer.stop()
    return handled


async def main() -> None:
    logging.disable()
    for line in sys.stdin:
        verb, topic, how, *rest = line.split()
        if verb == "read":
            print(*await read(topic, int(rest[0]), int(rest[1])), flush=True)
        elif verb == "transact":
            print(*await transact(topic, how, rest), flush=True)
        else:
            print(*await write(topic, how, rest, verb == "burst"), flush=True)


asyncio.run(main())
