"""Five kinds of ordinary test, ten times each. The clients have their default timers."""

import pytest
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic

pytestmark = pytest.mark.parametrize("count", range(1, 11))


def create(bootstrap, *topics, partitions=1):
    admin = AdminClient({"bootstrap.servers": bootstrap})
    for made in admin.create_topics([NewTopic(topic, partitions) for topic in topics]).values():
        made.result(60)


def write(bootstrap, topic, records):
    producer = Producer({"bootstrap.servers": bootstrap})
    for key, value in records:
        producer.produce(topic, value, key)
    assert producer.flush(60) == 0


def read(bootstrap, topic, count, group=None):
    consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": group or topic, "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    messages = [consumer.poll(60) for _ in range(count)]
    consumer.close()  # It commits.
    return [(message.key(), message.value()) for message in messages]


def orders(count):
    return [(b"customer %d" % (i % 3), b"order %03d" % i) for i in range(count)]


def test_records_come_back(bootstrap, name, count):
    create(bootstrap, name)
    write(bootstrap, name, orders(count))
    assert read(bootstrap, name, count) == orders(count)


def test_each_key_keeps_its_order(bootstrap, name, count):
    create(bootstrap, name, partitions=3)
    write(bootstrap, name, orders(10 * count))
    assert sorted(read(bootstrap, name, 10 * count), key=lambda record: record[0]) == sorted(orders(10 * count))


def test_a_step_of_a_pipeline(bootstrap, name, count):
    create(bootstrap, name, name + "-out")
    write(bootstrap, name, orders(count))
    write(bootstrap, name + "-out", [(key, value.upper()) for key, value in read(bootstrap, name, count)])
    assert read(bootstrap, name + "-out", count)[0][1] == b"ORDER 000"


def test_a_group_goes_on_where_it_stopped(bootstrap, name, count):
    create(bootstrap, name)
    write(bootstrap, name, orders(count + 1))
    read(bootstrap, name, count)
    assert read(bootstrap, name, 1) == orders(count + 1)[-1:]


def test_an_aborted_transaction_stays_hidden(bootstrap, name, count):
    create(bootstrap, name)
    producer = Producer({"bootstrap.servers": bootstrap, "transactional.id": name})
    producer.init_transactions(60)
    for value, end in (b"aborted", producer.abort_transaction), (b"committed", producer.commit_transaction):
        producer.begin_transaction()
        for _ in range(count):
            producer.produce(name, value)
        producer.flush(60)
        end(60)
    assert read(bootstrap, name, count) == [(None, b"committed")] * count
