"""Writes two versions of a schema with a reference in each format, and reads them back with the newer."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, Producer
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_tools import protoc

kafka = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer(kafka)


def registry() -> SchemaRegistryClient:
    """A new client, so that nothing comes from a cache."""
    return SchemaRegistryClient({"url": os.environ["SCHEMA_REGISTRY_URL"]})


def write(topic: str, serializer: Callable[..., bytes], value: object) -> None:
    context = SerializationContext(topic, MessageField.VALUE, [])
    producer.produce(topic, serializer(value, context), headers=context.headers)
    assert producer.flush(30) == 0


def refused(topic: str, serializer: Callable[..., bytes], value: object) -> None:
    try:
        write(topic, serializer, value)
    except SchemaRegistryError as error:
        assert error.http_status_code == 409, error
    else:
        raise AssertionError(f"{topic} took an incompatible schema")


def read(topic: str, deserializer: Callable[..., Any]) -> list[Any]:
    consumer = Consumer({**kafka, "group.id": topic, "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    records = consumer.consume(2, 60)
    consumer.close()
    return [deserializer(r.value(), SerializationContext(topic, MessageField.VALUE, r.headers())) for r in records]


def avro(*more: object) -> Schema:
    fields = [{"name": "price", "type": "shop.Money"}, *more]
    text = json.dumps({"type": "record", "name": "Order", "fields": fields})
    return Schema(text, "AVRO", [SchemaReference("shop.Money", "money", 1)])


def closed(**more: object) -> Schema:
    properties = {"price": {"$ref": "money.json"}, **more}
    text = json.dumps({"title": "Order", "type": "object", "properties": properties, "additionalProperties": False})
    return Schema(text, "JSON", [SchemaReference("money.json", "money.json", 1)])


def proto(more: str) -> type:
    folder = Path(tempfile.mkdtemp())
    (folder / "shop").mkdir()
    (folder / "shop/money.proto").write_text('syntax = "proto3"; package shop; message Money { int32 cents = 1; }')
    (folder / "order.proto").write_text(f"""syntax = "proto3"; package shop;
        import "shop/money.proto"; import "google/protobuf/timestamp.proto";
        message First {{}}
        message Order {{ Money price = 1; map<string, google.protobuf.Timestamp> seen = 2; {more} }}""")
    known = Path(protoc.__file__).parent / "_proto"
    arguments = ["protoc", f"-I{folder}", f"-I{known}", "--include_imports", f"-o{folder}/set", "order.proto"]
    assert protoc.main(arguments) == 0
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))


first, second = {"price": {"cents": 1}}, {"price": {"cents": 2}, "note": "green tea"}
in_header = {"schema.id.serializer": header_schema_id_serializer}

money = {"type": "record", "name": "shop.Money", "fields": [{"name": "cents", "type": "int"}]}
registry().register_schema("money", Schema(json.dumps(money), "AVRO"))
newer = avro({"name": "note", "type": "string", "default": "none"})
write("avro", AvroSerializer(registry(), avro()), first)
refused("avro", AvroSerializer(registry(), avro({"name": "note", "type": "string"})), second)
write("avro", AvroSerializer(registry(), newer, conf=in_header), second)
assert read("avro", AvroDeserializer(registry(), newer)) == [{**first, "note": "none"}, second]

registry().register_schema("money.json", Schema('{"type":"object","properties":{"cents":{"type":"integer"}}}', "JSON"))
newer = closed(note={"type": "string"})
write("json", JSONSerializer(closed(), registry()), first)
write("json", JSONSerializer(newer, registry()), second)
refused("json", JSONSerializer(closed(note={"type": "integer"}), registry()), first)
assert read("json", JSONDeserializer(newer, schema_registry_client=registry())) == [first, second]

old, new, broken = proto(""), proto("optional string note = 3;"), proto("optional int32 note = 3;")
write("protobuf", ProtobufSerializer(old, registry()), old(**first))
ProtobufSerializer(new, registry())(new(), SerializationContext("protobuf", MessageField.VALUE))
refused("protobuf", ProtobufSerializer(broken, registry()), broken())
write("protobuf", ProtobufSerializer(new, registry(), {"auto.register.schemas": False, **in_header}), new(**second))
assert read("protobuf", ProtobufDeserializer(new, schema_registry_client=registry())) == [new(**first), new(**second)]
