// In a clone: packages/build, and then here: npm install --no-save ../../dist/minikafka-[0-9]*.tgz && npm test
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Kafka, Partitioners, logLevel } = require("kafkajs");
const { forTests } = require("minikafka");

const minikafka = forTests({ topics: ["orders"] }, require("node:test"));

/**
 * Sends one order, whose first acknowledgement is lost, and returns what the topic then holds.
 * @param {boolean} idempotent
 * @returns {Promise<string[]>}
 */
async function sendAndLoseTheAcknowledgement(idempotent) {
  await minikafka.addFault({ api: "Produce", topic: "orders", drop: "response", count: 1 });
  const kafka = new Kafka({ brokers: minikafka.brokers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ idempotent, createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  try {
    await producer.send({ topic: "orders", messages: [{ value: "book" }] });
  } finally {
    await producer.disconnect();
  }
  return (await minikafka.consume("orders")).map((record) => String(record.value));
}

test("a lost acknowledgement makes a duplicate", async () => {
  assert.deepEqual(await sendAndLoseTheAcknowledgement(false), ["book", "book"]);
});

test("an idempotent producer makes none", async () => {
  assert.deepEqual(await sendAndLoseTheAcknowledgement(true), ["book"]);
});
