// Takes the orders of driver_test.go with KafkaJS.
const { createInterface } = require("node:readline");
const { Kafka, Partitioners } = require("kafkajs");

const retry = { initialRetryTime: 20, maxRetryTime: 100, retries: 100 };
const brokers = process.env.KAFKA_BOOTSTRAP_SERVERS.split(",");
const kafka = new Kafka({ brokers, logLevel: 0, retry });
const common = { retry, createPartitioner: Partitioners.DefaultPartitioner };
const settings = {
  safe: { idempotent: true },
  once: { retry: { retries: 0 } },
  scattering: { idempotent: true, createPartitioner: Partitioners.LegacyPartitioner },
};

/** @type {(pair: string) => import("kafkajs").Message} */
function message(pair) {
  const [key, value] = pair.split("=");
  return { key: key || null, value };
}

/** @type {(topic: string, how: string, pairs: string[], burst: boolean) => Promise<string[]>} */
async function write(topic, how, pairs, burst) {
  const producer = kafka.producer({ ...common, ...settings[how] });
  await producer.connect();
  const replies = [];
  for (const pair of pairs) {
    const sent = producer.send({ topic, acks: how === "acks1" ? 1 : -1, messages: [message(pair)] });
    replies.push(sent.then(() => [pair], () => []));
    await (burst ? new Promise((done) => setTimeout(done, 2)) : replies.at(-1));
  }
  const acknowledged = (await Promise.all(replies)).flat();
  await producer.disconnect();
  return acknowledged;
}

/** @type {(topic: string, end: string, pairs: string[]) => Promise<string[]>} */
async function transact(topic, end, pairs) {
  const producer = kafka.producer({ ...common, transactionalId: topic, idempotent: true, maxInFlightRequests: 1 });
  await producer.connect();
  const transaction = await producer.transaction();
  for (const pair of pairs) await transaction.send({ topic, messages: [message(pair)] });
  if (end === "leave") return [];
  await transaction.commit();
  await producer.disconnect();
  return pairs;
}

/** @type {(topic: string, count: number, seek: string, handled?: Set<string>) => Promise<string[]>} */
async function read(topic, count, seek, handled = new Set()) {
  // If a connection closes while it joins, it starts over as a new member, and the group waits a session for the old.
  const timing = { maxWaitTimeInMs: 50, heartbeatInterval: 100, sessionTimeout: 2000 };
  const consumer = kafka.consumer({ groupId: topic, ...timing, retry });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await new Promise((done, fail) => {
    const check = () => handled.size >= count && done();
    const eachMessage = async (m) => void handled.add(`${m.partition}:${m.message.offset}`);
    // The first follows a batch's commit. If that fails, the consumer joins again or crashes.
    for (const event of ["END_BATCH_PROCESS", "GROUP_JOIN", "CRASH"]) consumer.on(consumer.events[event], check);
    consumer.on(consumer.events.CRASH, (crash) => crash.payload.restart || read(topic, count, seek, handled).then(done));
    consumer.run({ eachMessage }).catch(fail);
    if (seek !== "0") consumer.seek({ topic, partition: 0, offset: seek });
  });
  return [...handled];
}

(async () => {
  for await (const line of createInterface({ input: process.stdin })) {
    const [verb, topic, how, ...rest] = line.split(" ");
    const verbs = {
      write: () => write(topic, how, rest, false),
      burst: () => write(topic, how, rest, true),
      transact: () => transact(topic, how, rest),
      read: () => read(topic, Number(rest[0]), rest[1]),
    };
    console.log((await verbs[verb]()).join(" "));
  }
})();
