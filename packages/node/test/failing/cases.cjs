const { Kafka, logLevel } = require("kafkajs");

exports.options = { topics: ["orders"], chaosFaults: ["lost-reply:Produce:1"], audit: true };

/** Fails with a group that nobody reads for. */
exports.stuck = async (kafka) => {
  await kafka.produce("orders", "tea");
  await kafka.resetGroup("billing", "earliest", { topics: ["orders"] });
  throw new Error("no invoice");
};

/** Passes by itself, and is failed by the audit. */
exports.writeTwice = async (kafka) => {
  const producer = new Kafka({ brokers: kafka.brokers, logLevel: logLevel.NOTHING }).producer();
  await producer.connect();
  await producer.send({ topic: "orders", messages: [{ value: "tea" }] });
  await producer.disconnect();
};

/** Passes unless the cluster is reset under it. */
exports.overlap = async (kafka, topic, ms) => {
  await kafka.produce(topic, "tea");
  await kafka.waitRecords(topic, 2, { timeout: ms }).catch(() => {});
  await kafka.consume(topic, { count: 1, timeout: 1 });
};
