// Writes two versions of a schema with a reference in each format, and reads them back through a new client.
const assert = require("node:assert/strict");
const { Kafka, logLevel } = require("kafkajs");
const { SchemaRegistry } = require("@kafkajs/confluent-schema-registry");

const connect = () => new SchemaRegistry({ host: process.env.SCHEMA_REGISTRY_URL });
const record = (name, ...fields) => JSON.stringify({ type: "record", namespace: "shop", name, fields });
const closed = (properties) => JSON.stringify({ type: "object", properties, additionalProperties: false });
const proto = (rest) => `syntax = "proto3"; package shop; ${rest}`;
const price = { name: "price", type: "shop.Money" };

// The name of the reference, its schema, and then the two versions.
const formats = {
  AVRO: ["shop.Money", record("Money", { name: "cents", type: "int" }), record("Order", price),
    record("Order", price, { name: "note", type: "string", default: "" })],
  JSON: ["https://shop.example/money", '{"$id":"https://shop.example/money","type":"object"}',
    closed({ price: { $ref: "https://shop.example/money" } }),
    closed({ price: { $ref: "https://shop.example/money" }, note: { type: "string" } })],
  PROTOBUF: ["money.proto", proto("message Money { int32 cents = 1; }"),
    proto('import "money.proto"; message Order { Money price = 1; }'),
    proto('import "money.proto"; message Order { Money price = 1; string note = 2; }')],
};
const values = [{ price: { cents: 1 } }, { price: { cents: 2 }, note: "green tea" }];

async function main() {
  const kafka = new Kafka({ brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(","), logLevel: logLevel.ERROR });
  const producer = kafka.producer();
  await producer.connect();
  for (const [type, [name, money, ...versions]] of Object.entries(formats)) {
    const topic = type.toLowerCase();
    const registry = connect();
    await registry.register({ type, schema: money }, { subject: `${topic}-money` });
    const references = [{ name, subject: `${topic}-money`, version: 1 }];
    for (const [i, schema] of versions.entries()) {
      const { id } = await registry.register({ type, schema, references }, { subject: `${topic}-value` });
      const value = await registry.encode(id, values[i]);
      await producer.send({ topic, messages: [{ value }] });
      assert.deepEqual(JSON.parse(JSON.stringify(await connect().decode(value))), values[i]);
    }
  }
  await producer.disconnect();
}

main();
