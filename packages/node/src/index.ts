export { Cluster, start } from "./cluster.js";
export type { ClusterNode, FaultOptions, SchemaOptions, StartOptions } from "./cluster.js";
export { MinikafkaError, WaitTimeout } from "./http.js";
export type { Duration, Settings } from "./http.js";
export { binary } from "./process.js";
export type { Bytes, Data, KafkaRecord, NewRecord, Selection } from "./records.js";
export type * as reports from "./reports.js";
export { forTests } from "./testing.js";
export type { Hooks, TestOptions } from "./testing.js";
