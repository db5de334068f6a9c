// Run with npm install && npm test, with minikafka on the PATH.
const assert = require("node:assert/strict");
const { beforeEach, test } = require("node:test");
const { Kafka, Partitioners, logLevel } = require("kafkajs");

const kafka = new Kafka({ brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(","), logLevel: logLevel.NOTHING });

/**
 * Calls the broker's HTTP API. A verb returns once clients can see its effect.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function minikafka(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(process.env.MINIKAFKA_HTTP + path, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json();
  assert.ok(response.ok, answer.error);
  return answer;
}

/**
 * Sends one order, whose first acknowledgement is lost, and returns what the topic then holds.
 * @param {boolean} idempotent
 * @returns {Promise<string[]>}
 */
async function sendAndLoseTheAcknowledgement(idempotent) {
  await minikafka("POST", "/v1/faults", { api: "Produce", topic: "orders", drop: "response", count: 1 });
  const producer = kafka.producer({ idempotent, createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  try {
    await producer.send({ topic: "orders", messages: [{ value: "book" }] });
  } finally {
    await producer.disconnect();
  }
  const { records } = await minikafka("GET", "/v1/topics/orders/records");
  return records.map((record) => record.value);
}

beforeEach(() => minikafka("POST", "/v1/reset"));

test("a lost acknowledgement makes a duplicate", async () => {
  assert.deepEqual(await sendAndLoseTheAcknowledgement(false), ["book", "book"]);
});

test("an idempotent producer makes none", async () => {
  assert.deepEqual(await sendAndLoseTheAcknowledgement(true), ["book"]);
});
