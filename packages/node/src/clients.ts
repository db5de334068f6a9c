import { readFileSync } from "node:fs";
import type { ClientSettings } from "./reports.js";

export interface ClientOptions {
  /** By default a consumer. */
  role?: "consumer" | "producer" | "admin";
  /** By default the first by name. */
  user?: string;
  groupProtocol?: "classic" | "consumer" | "share";
}

/** Both `new Kafka(…)` and its `consumer(…)` take this, and each ignores what is meant for the other. */
export interface KafkaJsSettings {
  brokers: string[];
  ssl: boolean | { ca: string[] };
  sasl?: { mechanism: "plain"; username: string; password: string };
  heartbeatInterval?: number;
  maxWaitTimeInMs?: number;
  metadataMaxAge?: number;
}

export function forKafkaJs(s: ClientSettings): KafkaJsSettings {
  return {
    brokers: s.addrs,
    ssl: s.caFile ? { ca: [readFileSync(s.caFile, "utf8")] } : s.protocol.endsWith("SSL"),
    sasl: s.user ? { mechanism: "plain", username: s.user, password: s.password ?? "" } : undefined,
    heartbeatInterval: s.heartbeatMs,
    maxWaitTimeInMs: s.fetchWaitMs,
    metadataMaxAge: s.metadataRefreshMs,
  };
}
