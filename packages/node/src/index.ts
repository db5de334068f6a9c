export { Cluster, start } from "./cluster.js";
export type { ClusterNode, FaultOptions, SchemaOptions, Settings, StartOptions } from "./cluster.js";
export { MinikafkaError, WaitTimeout } from "./http.js";
export type { Duration } from "./http.js";
export { binary } from "./process.js";
export type { Bytes, Data, KafkaRecord, NewRecord, Selection } from "./records.js";
export type * as reports from "./reports.js";
export { forTests } from "./testing.js";
export type { Hooks, TestOptions } from "./testing.js";
