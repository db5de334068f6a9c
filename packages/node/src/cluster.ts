import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { performance } from "node:perf_hooks";
import { buffer, json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { readPage, writeBody } from "./bulk.js";
import { type ClientOptions, type KafkaJsSettings, forKafkaJs } from "./clients.js";
import { Api, type Duration, MinikafkaError, type Settings, WaitTimeout, duration, pairs } from "./http.js";
import { Process } from "./process.js";
import type { KafkaRecord, NewRecord, Selection } from "./records.js";
import { isDocument, queryOf } from "./records.js";
import type * as reports from "./reports.js";
import { Verbs } from "./verbs.js";

export interface StartOptions {
  brokers?: number;
  /** Each is NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]. */
  topics?: string[];
  settings?: Settings;
  /** Offers only the APIs and features of this release, such as "3.6". */
  kafkaVersion?: string;
  /** A folder of TOPIC.jsonl files, loaded at the start and by every reset. */
  fixtures?: string;
  /** An archive to start from, and for every reset to return to. */
  snapshot?: string;
  /** Passwords by name. They turn on SASL. */
  users?: Record<string, string>;
  tls?: boolean;
  /** Shakes clients, by this seed. */
  chaos?: number | "random";
  /** Exact faults in place of a seed, as `minikafka run --shrink` prints them. */
  chaosFaults?: string[];
  /** Watches for the application's mistakes. Under forTests, a finding fails the test. */
  audit?: boolean;
  /** Codes of the audit that do not count. */
  waive?: string[];
  /** Further flags of `minikafka serve`. */
  args?: string[];
}

/** What a fault does, and which requests it hits. */
export type FaultOptions = Omit<reports.Fault, "id" | "hits" | "delay" | "drop"> & {
  delay?: Duration;
  drop?: "request" | "response";
};

/** The verbs that break a node hit its broker, and with `controller` its Raft voter too. */
export type ClusterNode = Record<
  "kill" | "stop" | "start" | "pause" | "resume" | "isolate" | "lag" | "heal",
  (options?: { controller?: boolean }) => Promise<reports.NodeStatus>
> & { advertise(address: string, listener?: string): Promise<reports.NodeStatus> };

export interface SchemaOptions {
  type?: "AVRO" | "PROTOBUF" | "JSON";
  /** The schemas that this one uses, each at its subject's latest version unless one is given. */
  references?: { name: string; subject: string; version?: number }[];
}

/** Starts a throwaway cluster on free ports. */
export async function start(options: StartOptions = {}): Promise<Cluster> {
  const cluster = new Cluster();
  await cluster.launch(options);
  return cluster;
}

/** A running cluster. Each verb resolves once clients can see its effect. */
export class Cluster extends Verbs {
  #running?: { process: Process; api: Api; ready: Record<string, string | undefined> };

  /** @internal When the test framework will end the running test, by performance.now(). */
  deadline = Infinity;

  /** @internal */
  async launch(o: StartOptions): Promise<void> {
    const given = {
      brokers: o.brokers, topic: o.topics, override: pairs(o.settings), fixtures: o.fixtures, snapshot: o.snapshot,
      user: Object.entries(o.users ?? {}).map((user) => user.join(":")), tls: o.tls, "kafka-version": o.kafkaVersion,
      chaos: o.chaos, "chaos-faults": o.chaosFaults, audit: o.audit, waive: o.waive,
    };
    const flags = Object.entries(given).flatMap(([name, value]) => [value ?? []].flat().map((v) => `--${name}=${v}`));
    const token = o.users ? randomUUID() : "";
    const process = new Process([...flags, ...(o.args ?? [])], token ? { MINIKAFKA_HTTP_TOKEN: token } : {});
    const ready = await process.ready;
    this.#running = { process, ready, api: new Api(ready.http ?? "", ready.token ?? token) };
  }

  get #now() {
    if (!this.#running) throw new MinikafkaError("the cluster is not running; use it inside a test or a hook");
    return this.#running;
  }

  /** @internal */
  protected call<T>(route: string, names: (string | number)[] = [], fields: object = {}): Promise<T> {
    return this.#now.api.call<T>(route, names, route === "POST /v1/wait" ? this.#endingInTime(fields) : fields);
  }

  /** Shortens a wait, so that it can give its reasons before the framework ends the test. */
  #endingInTime(fields: { timeout?: string }): object {
    const [defaultMs, reportMs] = [30_000, 500];
    const left = Math.max(Math.floor(this.deadline - performance.now()) - reportMs, 1);
    const asked = fields.timeout === undefined ? defaultMs : Number(/^(\d+)us$/.exec(fields.timeout)?.[1]) / 1000;
    return left < asked ? { ...fields, timeout: duration(left) } : fields;
  }

  /** The broker's latest warnings and errors. */
  get log(): string {
    return this.#now.process.log;
  }

  /** HOST:PORT,… for a client's bootstrap.servers. */
  get bootstrap(): string {
    return this.#now.ready.bootstrap ?? "";
  }

  /** The same as a list, as KafkaJS wants it. */
  get brokers(): string[] {
    return this.bootstrap.split(",");
  }

  /** The HTTP API and the page. */
  get httpUrl(): string {
    return this.#now.api.url;
  }

  /** For a serializer's schema.registry.url. */
  get registryUrl(): string {
    return this.#now.ready.registry ?? "";
  }

  /** What the HTTP API asks for, if there are users. */
  get token(): string {
    return this.#now.api.token;
  }

  /** With tls, the certificate that clients must trust. */
  get caFile(): string | undefined {
    return this.#now.ready.ca;
  }

  /** Stops the cluster, and removes its data. */
  async close(): Promise<void> {
    await this.#running?.process.close();
  }

  /**
   * What a client needs for this cluster: the address, a login, the CA, and timers that are short. It is for KafkaJS,
   * unless the library is librdkafka, as in node-rdkafka and Confluent's client.
   */
  clientSettings(options?: ClientOptions & { library?: "kafkajs" }): Promise<KafkaJsSettings>;
  clientSettings(options: ClientOptions & { library: "librdkafka" }): Promise<Record<string, string>>;
  async clientSettings(options: ClientOptions & { library?: string } = {}) {
    const isKafkaJs = (options.library ?? "kafkajs") === "kafkajs";
    const asked = isKafkaJs ? { ...options, library: undefined } : options;
    const settings = await this.call<reports.ClientSettings>("POST /v1/client-settings", [], asked);
    return isKafkaJs ? forKafkaJs(settings) : settings.properties;
  }

  // Records

  /**
   * Writes the records with acks=all. The default partitioner is that of Java and KafkaJS. A value that is an
   * object is sent as JSON, or by the schema TOPIC-value if the registry has one. With a subject, each value is JSON,
   * and is encoded with that subject's latest schema.
   */
  async produce(
    topic: string,
    records: string | NewRecord | (string | NewRecord)[],
    options: { partitioner?: "murmur2" | "crc32" | "fnv1a"; subject?: string; keySubject?: string } = {},
  ): Promise<reports.Written[]> {
    const all = [records].flat().map((record) => (typeof record === "string" ? { value: record } : record));
    if (all.some((record) => record.value === undefined)) {
      throw new MinikafkaError("a record needs a value; to send an object, write { value: object }");
    }
    const jsonValues = all.some((record) => isDocument(record.value));
    const jsonKeys = all.some((record) => isDocument(record.key));
    const body = writeBody({ ...options, jsonValues, jsonKeys }, all);
    const answer = await this.#now.api.open("POST /v1/topics/{topic}/records", [topic], {}, body);
    return ((await json(answer)) as reports.WrittenBody).written;
  }

  /** Reads the records that match. */
  async consume(topic: string, { count, ...selection }: Selection = {}): Promise<KafkaRecord[]> {
    const records: KafkaRecord[] = [];
    for (let cursor: string | undefined = ""; cursor !== undefined && records.length !== count; ) {
      const query = { ...queryOf(selection), cursor, max: count && count - records.length };
      const answer = await this.#now.api.open("GET /v1/topics/{topic}/records", [topic], query, "");
      const page = readPage(await buffer(answer), records);
      if (page.timedOut) throw new WaitTimeout(page.timedOut);
      cursor = page.next;
    }
    return records;
  }

  // Schemas

  registerSchema(subject: string, text: string, options: SchemaOptions = {}): Promise<reports.Schema> {
    return this.call("POST /v1/subjects/{subject}", [subject], { ...options, text });
  }

  /** Says what a schema would break, and changes nothing. */
  checkSchema(subject: string, text: string, options: SchemaOptions = {}): Promise<reports.SchemaVerdict> {
    return this.call("POST /v1/subjects/{subject}/check", [subject], { ...options, text });
  }

  // Groups

  /** Moves a group's offsets to earliest, latest, an offset, a time, or a time ago such as -1h. */
  resetGroup(group: string, to: string | number, options: { topics?: string[] } = {}): Promise<reports.Group> {
    return this.call("POST /v1/groups/{group}/reset", [group], { ...options, to: String(to) });
  }

  // Nodes and faults

  node(id: number): ClusterNode {
    const verb = (name: string) => (options = {}) =>
      this.call<reports.NodeStatus>("POST /v1/nodes/{id}/{verb}", [id, name], options);
    return {
      kill: verb("kill"), stop: verb("stop"), start: verb("start"), pause: verb("pause"), resume: verb("resume"),
      isolate: verb("isolate"), lag: verb("lag"), heal: verb("heal"),
      advertise: (address, listener) => this.call("PUT /v1/nodes/{id}/advertised", [id], { address, listener }),
    };
  }

  /** Makes clients' requests of an API, such as Produce, fail, wait or vanish. */
  addFault(fault: FaultOptions): Promise<reports.Fault> {
    return this.call("POST /v1/faults", [], { ...fault, delay: duration(fault.delay) });
  }

  // Snapshots

  async saveSnapshot(path: string): Promise<void> {
    await pipeline(await this.#now.api.open("GET /v1/snapshot", [], {}, ""), createWriteStream(path));
  }

  async loadSnapshot(path: string): Promise<void> {
    (await this.#now.api.open("PUT /v1/snapshot", [], {}, createReadStream(path))).resume();
  }

  // Reports

  /** Each setting in force with its source: a topic's, or the brokers' own. */
  config(topic?: string): Promise<reports.ConfigReport> {
    return topic === undefined ? this.call("GET /v1/config") : this.call("GET /v1/topics/{topic}/config", [topic]);
  }

  /** The broker's warnings, its refusals and each stuck group's reasons, as a failed test's report has them. */
  troubles({ since }: { since?: Duration } = {}): Promise<string> {
    return this.call<reports.Troubles>("GET /v1/troubles", [], { since: duration(since) }).then(
      (troubles) => troubles.text,
      (error: Error) => `${error.message}\n${this.#now.process.log}`,
    );
  }
}
