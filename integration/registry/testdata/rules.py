"""Registers rules with one client, and checks that others, which know only the subject, run them."""

import json
import os

from confluent_kafka.schema_registry import (
    Rule,
    RuleKind,
    RuleMode,
    RuleSet,
    Schema,
    SchemaRegistryClient,
    ServerConfig,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.schema_registry.rules.cel.cel_executor import CelExecutor
from confluent_kafka.schema_registry.rules.cel.cel_field_executor import CelFieldExecutor
from confluent_kafka.serialization import MessageField, SerializationContext, SerializationError
from google.protobuf import descriptor_pb2, message_factory

CelExecutor.register()
CelFieldExecutor.register()
context = SerializationContext("cards", MessageField.VALUE)


def registry() -> SchemaRegistryClient:
    """A new client, so that nothing comes from a cache."""
    return SchemaRegistryClient({"url": os.environ["SCHEMA_REGISTRY_URL"], "basic.auth.user.info": "alice:secret"})


def card(*more: object) -> str:
    fields = [{"name": "number", "type": "string", "confluent:tags": ["PII"]}, *more]
    return json.dumps({"type": "record", "name": "Card", "fields": fields})


given = "message.number != ''"
check = Rule("check", None, RuleKind.CONDITION, RuleMode.WRITE, "CEL", None, None, given, None, None, False)
mask = Rule("mask", None, RuleKind.TRANSFORM, RuleMode.WRITE, "CEL_FIELD", ["PII"], None, "'hidden'", None, None, False)

registry().set_config("cards-value", ServerConfig(override_rule_set=RuleSet(None, [mask])))
registry().register_schema("cards-value", Schema(card(), "AVRO", rule_set=RuleSet(None, [check])))
registry().register_schema("cards-value", Schema(card({"name": "n", "type": "int", "default": 0}), "AVRO"))
assert registry().get_latest_version("cards-value").schema.rule_set == RuleSet([], [check, mask], [])

write = AvroSerializer(registry(), conf={"auto.register.schemas": False, "use.latest.version": True})
assert AvroDeserializer(registry())(write({"number": "4111", "n": 1}, context), context) == {"number": "hidden", "n": 1}
try:
    write({"number": "", "n": 1}, context)
except SerializationError:
    pass
else:
    raise AssertionError("the rule that checks was not run")

# This client asks for a descriptor, and finds the field's tags among its options.
tagged = """syntax = "proto3"; import "confluent/meta.proto";
    message Name { string text = 1 [(confluent.field_meta).tags = "PII"]; }"""
registry().register_schema("names-value", Schema(tagged, "PROTOBUF", rule_set=RuleSet(None, [mask])))
file = descriptor_pb2.FileDescriptorProto(name="name.proto", syntax="proto3")
file.message_type.add(name="Name").field.add(name="text", number=1, type="TYPE_STRING", label="LABEL_OPTIONAL")
Name = message_factory.GetMessages([file])["Name"]
write = ProtobufSerializer(Name, registry(), {"auto.register.schemas": False, "use.latest.version": True})
written = write(Name(text="Ada"), SerializationContext("names", MessageField.VALUE))
assert written.endswith(b"hidden"), written
