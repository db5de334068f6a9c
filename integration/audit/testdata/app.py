"""Writes records, reads them in a group, and commits transactions. Its argument is "correct", or one mistake."""

import os
import sys
import time
import urllib.request

from confluent_kafka import Consumer, KafkaException, Producer

RECORDS = 40
COMMON = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "log_level": 0, "reconnect.backoff.ms": 10,
          "reconnect.backoff.max.ms": 100, "retry.backoff.ms": 20, "topic.metadata.refresh.interval.ms": 1000,
          "client.id": "python"}


def producer(settings={}):
    return Producer({**COMMON, "enable.idempotence": True, "linger.ms": 0, **settings})


def consumer(group):
    return Consumer({**COMMON, "group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False,
                     "heartbeat.interval.ms": 100, "fetch.wait.max.ms": 50, "fetch.error.backoff.ms": 20,
                     "coordinator.query.interval.ms": 200})


def write(p, flush_every=2, pause=0):
    for i in range(RECORDS):
        p.produce("in", key=f"k{i % 8}", value=str(i))
        time.sleep(pause)
        if i % flush_every == flush_every - 1:
            p.flush()
    assert p.flush(30) == 0


def read(topic, count):
    c, seen = consumer("readers"), set()
    c.subscribe([topic])
    while len(seen) < count:
        for m in c.consume(min(5, count - len(seen)), 0.05):
            if not m.error():
                seen.add(m.value())
                try:
                    c.commit(m, asynchronous=False)
                except KafkaException:
                    pass  # The next commit covers it, or the record comes again.
    c.close()


def retrying(call):
    while True:
        try:
            return call()
        except KafkaException as e:
            if not e.args[0].retriable():
                raise


def transaction(p, values):
    while True:
        p.begin_transaction()
        try:
            for value in values:
                p.produce("out", value=value)
            return retrying(p.commit_transaction)
        except KafkaException as e:
            if not e.args[0].txn_requires_abort():
                raise
            retrying(p.abort_transaction)


def correct():
    write(producer())
    read("in", RECORDS)
    p = producer({"transactional.id": "python"})
    retrying(p.init_transactions)
    for _ in range(3):
        transaction(p, ["equal", "equal"])


def duplicate_write():
    write(producer({"enable.idempotence": False, "max.in.flight": 1}))


def reordered_write():
    write(producer({"enable.idempotence": False, "batch.num.messages": 1}), flush_every=20)


def acknowledged_then_lost():
    write(producer({"enable.idempotence": False, "acks": 1, "retries": 0}), flush_every=1, pause=0.01)


def skipped_by_commit():
    write(producer())
    read("in", RECORDS)
    write(producer())
    c = consumer("readers")

    def jump(_, partitions):
        for p in partitions:
            p.offset = c.get_watermark_offsets(p)[1]
        c.commit(offsets=partitions, asynchronous=False)

    c.subscribe(["in"], on_assign=jump)
    while not c.assignment():
        c.poll(0.05)
    c.close()


def expired_unread():
    write(producer())
    read("in", RECORDS)
    write(producer())
    headers = {"Content-Type": "application/json"}
    urllib.request.urlopen(urllib.request.Request(os.environ["MINIKAFKA_HTTP"] + "/v1/advance", b'{"duration": "30d"}', headers))


def key_in_two_partitions():
    write(producer())
    write(producer({"partitioner": "murmur2_random"}))


def abandoned_transaction():
    p = producer({"transactional.id": "python"})
    p.init_transactions()
    p.begin_transaction()
    p.produce("out", value="open")
    p.flush()


globals()[sys.argv[1].replace("-", "_")]()
