import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { mkdtempSync, readdirSync, watch } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as hooks from "node:test";
import { promisify } from "node:util";
import { Kafka, logLevel } from "kafkajs";
import { MinikafkaError, WaitTimeout, forTests, start } from "minikafka";

// integration/packages reads these lines, and fails if a route is never called.
subscribe("http.client.response.finish", ({ request }) => {
  process.stderr.write(`REQUEST: ${request.path} ${request.method}\n`);
});

const { test } = hooks;
process.env.KAFKA_COMPRESSION_TYPE = "not a codec";
const k = forTests({ brokers: 2, topics: ["users:1:2:cleanup.policy=compact"] }, hooks);
const temporary = () => mkdtempSync(join(tmpdir(), "node-test-"));

test("records come back as they went in, and in pages", async () => {
  await k.createTopic("orders", { partitions: 2, configs: { "retention.ms": -1 } });
  const record = { value: Buffer.from([255, 0]), key: Buffer.from(""), partition: 1, timestampMs: 1769817600000 };
  await k.produce("orders", { ...record, headers: { a: "1&2", b: null } });
  await k.produce("orders", Array(10_001).fill({ key: Buffer.from([254]), value: null, partition: 0 }));
  assert.deepEqual(await k.consume("orders", { headers: { a: "1&2" } }), [
    { ...record, headers: [["a", Buffer.from("1&2")], ["b", null]], offset: 0, aborted: false, uncommitted: false },
  ]);
  assert.equal((await k.consume("orders", { key: Buffer.from([254]) })).length, 10_001);
  await assert.rejects(k.consume("orders", { partition: 1, count: 2, timeout: 1 }), WaitTimeout);
  const large = Array.from({ length: 20 }, (_, i) => Buffer.alloc(1_000_000, i)); // Two pieces, and many pages.
  assert.equal((await k.produce("large", large.map((value) => ({ value }))))[0].count, 20);
  assert.deepEqual((await k.consume("large")).map(({ value }) => value), large);
  await assert.rejects(k.produce("large", { value: "x", partition: 0.5 }), /whole numbers/);
});

test("every verb answers, on a cluster that was reset", async () => {
  const [group, archive] = ["a/../b c", join(temporary(), "state.tar")];
  assert.equal((await k.topics()).length, 1);
  await k.produce("users", { key: "k", value: "x" });
  await k.waitRecords("users", 1);
  assert.equal((await k.alterTopic("users", { configs: { "segment.ms": 5000 } })).configs["segment.ms"], "5000");
  assert.equal((await k.roll("users"))[0].action, "rolled");
  await k.resetGroup(group, "latest", { topics: ["users"] });
  await k.waitCaughtUp(group);
  await k.waitMembers(group, 0);
  assert.equal((await k.explainGroup(group)).group, (await k.groups())[0].id);
  await assert.rejects(k.evict(group), { status: 409, message: /has no members/ });
  await assert.rejects(k.rebalance(group), { status: 409, message: /has no members/ });
  assert.ok(Array.isArray(await k.compact("users")));
  assert.equal((await k.describeTopic("users")).states[0].endOffset, 1);
  assert.deepEqual([(await k.config("users")).topic, (await k.config()).nodes.length], ["users", 2]);
  assert.deepEqual((await k.explain("users", { with: { "retention.ms": 1 } })).effect.with, { "retention.ms": "1" });
  assert.deepEqual(await k.clients(), []);
  await k.saveSnapshot(archive);
  await k.deleteGroup(group);
  await k.deleteTopic("users");
  await k.loadSnapshot(archive);
  assert.equal((await k.describeGroup(group)).lag, 0);
  assert.equal((await k.addFault({ api: "Produce", delay: 2000 })).delay, "2s");
  await k.clearFaults();
  assert.deepEqual(await k.faults(), []);
  await k.addFault({ api: "Fetch", drop: "request" });
  assert.equal((await k.node(2).kill()).broker, "stopped");
  assert.deepEqual((await k.disk()).silentNodes, [2]);
  await k.reset({ keepTopics: true, mend: true, except: ["users"] });
  await k.advance("1m");
  assert.deepEqual([(await k.status()).skipped, await k.faults(), await k.trace({ errors: true })], ["1m", [], []]);
  await assert.rejects(k.roll(".."), { status: 404, message: /no topic/ });
  await assert.rejects(k.loadSnapshot("missing.tar"), { code: "ENOENT" });
});

test("an older Kafka version can be chosen", async (t) => {
  const older = await start({ kafkaVersion: "3.6" });
  t.after(() => older.close());
  assert.equal((await older.status()).kafkaVersion, "3.6");
});

test("nodes break and mend", async (t) => {
  const k = await start({ brokers: 2 });
  t.after(() => k.close());
  for (const [breaks, state, mends] of [
    ["pause", "paused", "resume"], ["isolate", "isolated", "heal"], ["lag", "lagging", "heal"], ["stop", "stopped", "start"],
  ]) {
    assert.equal((await k.node(2)[breaks]()).broker, state);
    assert.equal((await k.node(2)[mends]()).broker, "running");
  }
  const address = k.brokers[1].replace("127.0.0.1", "localhost");
  assert.equal((await k.node(2).advertise(address)).address, address);
});

test("chaos and the audit answer", async (t) => {
  const k = await start({ args: ["--audit"] });
  t.after(() => k.close());
  assert.deepEqual((await k.startChaos({ seed: 7, kinds: ["delay"], intensity: "low" })).kinds, ["delay"]);
  assert.deepEqual([(await k.chaos()).seed, (await k.stopChaos()).running], [7, false]);
  await k.clearAudit();
  assert.deepEqual((await k.audit({ final: true, waive: ["duplicate-write"] })).findings, []);
  assert.equal(await k.troubles({ since: "1m" }), "");
  await assert.rejects(k.audit({ finale: true }), { status: 400, message: /finale/ });
});

test("both kinds of module get the same classes, and a failed start says why", async () => {
  assert.equal(createRequire(import.meta.url)("minikafka").MinikafkaError, MinikafkaError);
  await assert.rejects(start({ settings: { "num.partitions": "many" } }), /could not start[^]*num\.partitions/);
});

test("a killed runner leaves no folder", async () => {
  const TMPDIR = temporary();
  const script = 'require("minikafka").start().then(() => console.log("ready")); process.stdin.resume()';
  const runner = spawn(process.execPath, ["-e", script], { env: { TMPDIR }, detached: true });
  await once(runner.stdout, "data");
  const watcher = watch(TMPDIR);
  assert.equal(readdirSync(TMPDIR).length, 1);
  process.kill(-runner.pid, "SIGKILL");
  while (readdirSync(TMPDIR).length > 0) await once(watcher, "change");
  watcher.close();
});

for (const [name, ...command] of [
  ["node", process.execPath, "--test", "failing/node.cjs"],
  ["Jest", "npx", "jest", "--testRegex", "failing/jest.cjs"],
  ["Vitest", "npx", "vitest", "run", "--dir", "failing"],
]) {
  test(`a test that fails under ${name} says what the broker saw`, async () => {
    const env = { ...process.env, NODE_TEST_CONTEXT: undefined, NO_COLOR: "1" };
    const failure = await promisify(execFile)(command[0], command.slice(1), { env }).catch((error) => error);
    const said = failure.stdout + failure.stderr;
    assert.equal(failure.code, 1);
    assert.match(said, /billing\W*: no-members: /);
    assert.match(said, /finding: duplicate-write: /);
    assert.match(said, /replay: minikafka run --chaos-faults lost-reply:Produce:1 --audit -- .*writes twice/);
    assert.match(said, { node: /fail 2/, Jest: /3 failed, 2 passed/, Vitest: /4 failed \| 3 passed/ }[name]);
    if (name !== "node") assert.match(said, /"nobody" does not exist|no group "nobody"/);
  });
}

test("schemas encode and decode records", async (t) => {
  const k = await start({ topics: ["orders"] });
  t.after(() => k.close());
  assert.equal((await k.registerSchema("a/b", '"long"')).id, 1);
  assert.deepEqual(await (await globalThis.fetch(`${k.registryUrl}/subjects`)).json(), ["a/b"]);
  assert.equal((await k.checkSchema("a/b", '"int"')).compatible, false);
  await k.produce("orders", "7", { subject: "a/b" });
  const [record] = await k.consume("orders", { decode: true });
  assert.deepEqual([record.value.toString(), record.valueSchemaId], ["7", (await k.schema("a/b")).id]);
  assert.deepEqual(await k.deleteSchema("a/b"), [1]);
  await k.registerSchema("c", '"int"');
  await k.reset({ schemas: true });
  assert.deepEqual(await k.subjects(), []);
});

test("objects are sent as JSON, to a topic that is made for them", async () => {
  const [written] = await k.produce("events", { key: 7, value: { item: "thé" } });
  const [record] = await k.consume("events");
  assert.deepEqual([written.madeTopic, String(record.key), String(record.value)], [true, "7", '{"item":"thé"}']);
  await assert.rejects(k.produce("events", { item: "tea" }), /write \{ value: object \}/);
  await k.waitIdle();
  await k.expectEmpty("events.DLT");
  await assert.rejects(k.expectEmpty("events"), { status: 409 });
  await assert.rejects(k.expectEmpty("evnets"), { status: 404, message: /events/ });
});

test("a subtest is not reset under its parent", async (t) => {
  await k.produce("users", { key: "k", value: "x" });
  for (const name of ["first", "second"]) {
    await t.test(name, async () => assert.equal((await k.consume("users")).length, 1));
  }
});

test("KafkaJS connects by its settings, with a login and TLS", async (t) => {
  const secure = await start({ users: { alice: "secret" }, tls: true, topics: ["orders"] });
  t.after(() => secure.close());
  const settings = await secure.clientSettings();
  const consumer = new Kafka({ ...settings, logLevel: logLevel.NOTHING }).consumer({ ...settings, groupId: "billing" });
  await secure.produce("orders", "tea");
  await consumer.subscribe({ topic: "orders", fromBeginning: true });
  const values = [];
  await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) });
  await secure.waitCaughtUp("billing");
  await consumer.disconnect();
  assert.deepEqual(values, ["tea"]);
  assert.equal((await secure.clientSettings({ library: "librdkafka" }))["ssl.ca.location"], secure.caFile);
});
