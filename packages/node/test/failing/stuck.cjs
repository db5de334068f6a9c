/** A test that fails with a group that nobody reads for. */
module.exports = (kafka) => async () => {
  await kafka.createTopic("orders");
  await kafka.produce("orders", "tea");
  await kafka.resetGroup("billing", "earliest", { topics: ["orders"] });
  throw new Error("no invoice");
};
