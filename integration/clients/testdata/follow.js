// Reads the topic NAME in the group NAME until it is killed.
const { Kafka } = require("kafkajs");

async function follow(bootstrap, name) {
  const consumer = new Kafka({ brokers: [bootstrap] }).consumer({ groupId: name });
  await consumer.connect();
  await consumer.subscribe({ topic: name, fromBeginning: true });
  await consumer.run({ eachMessage: async () => {} });
}

follow(...process.argv.slice(2));
