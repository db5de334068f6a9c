"""Writes awkward values with real serializers, to a topic for each format."""

import json
import os
import random
import tempfile
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_tools import protoc

producer = Producer({"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]})
registry = SchemaRegistryClient({"url": os.environ["SCHEMA_REGISTRY_URL"]})
random.seed(1)
TEXTS = ["", "Zoë <&>", "9.99", "\x00\x7f\n", "🍵"]
FRAMES = [{}, {"schema.id.serializer": header_schema_id_serializer}]


def write(topic: str, serializer: Callable[..., bytes], value: object) -> None:
    context = SerializationContext(topic, MessageField.VALUE, [])
    producer.produce(topic, serializer(value, context), headers=context.headers)


def record(name: str, **fields: object) -> dict[str, object]:
    return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}


def logical(kind: str, name: str, **more: object) -> dict[str, object]:
    return {"type": kind, "logicalType": name, **more}


order = record(
    "shop.Order",
    total=["null", logical("bytes", "decimal", precision=30, scale=2)],
    tax=logical("fixed", "decimal", precision=8, scale=3, size=4) | {"name": "Tax"},
    day=logical("int", "date"),
    hour=logical("long", "time-micros"),
    at=logical("long", "timestamp-millis"),
    id=logical("string", "uuid"),
    event=[record("Paid", id="int"), record("Cancelled", id="int")],
    number=["null", "long", "double", "string", "bytes"],
    ratio="float",
    notes={"type": "map", "values": {"type": "array", "items": "string"}},
)
for frame in FRAMES:
    avro = AvroSerializer(registry, json.dumps(order), conf=frame)
    for _ in range(100):
        value = {
            "total": random.choice([None, Decimal("9.99"), Decimal(f"{random.randint(-(10**29), 10**29)}e-2")]),
            "tax": Decimal(random.randint(-(10**7), 10**7)).scaleb(-3),
            "day": date(random.randint(1900, 2100), 1, 31),
            "hour": time(10, 0, 0, random.randrange(10**6)),
            "at": datetime(random.randint(1900, 2100), 1, 31, tzinfo=UTC),
            "id": UUID(int=random.getrandbits(128)),
            "event": (random.choice(["shop.Paid", "shop.Cancelled"]), {"id": 1}),
            "number": random.choice([None, 2**53 + 1, 5.0, float("nan"), random.randbytes(4), *TEXTS]),
            "ratio": random.random(),
            "notes": {text: TEXTS for text in random.sample(TEXTS, 2)},
        }
        write("avro", avro, value)

for frame in FRAMES:
    document = JSONSerializer('{"title": "Order", "type": "object"}', registry, conf=frame)
    for _ in range(100):
        write("json", document, {"z": random.choice(TEXTS), "a": [random.random(), 2**53 + 1, None]})

folder = Path(tempfile.mkdtemp())
(folder / "order.proto").write_text("""syntax = "proto3"; package shop;
    message Paid { int64 id = 1; }
    message Cancelled { int64 id = 1; }
    message Order {
      oneof payer { string name = 1; int64 account = 2; }
      optional double weight = 3; repeated Line lines = 4; map<string, bytes> tags = 5;
      message Line { oneof item { string sku = 1; } repeated sint32 counts = 2; }
    }""")
assert protoc.main(["protoc", f"-I{folder}", f"-o{folder}/set", "order.proto"]) == 0
pool = descriptor_pool.DescriptorPool()
pool.Add(descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file[0])
for frame in FRAMES:
    for _ in range(25):
        line = {"sku": random.choice(TEXTS), "counts": [-1, random.getrandbits(31)]}
        tags = {text: random.randbytes(3) for text in random.sample(TEXTS, 3)}
        messages: dict[str, dict[str, object]] = {
            "Paid": {"id": random.getrandbits(63)},
            "Cancelled": {"id": random.choice([0, -1])},
            "Order": {"name": "", "weight": random.choice([0.1, float("nan")]), "lines": [line], "tags": tags},
            "Order.Line": line,
        }
        for name, fields in messages.items():
            kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop." + name))
            write("protobuf", ProtobufSerializer(kind, registry, frame), kind(**fields))

assert producer.flush(30) == 0
