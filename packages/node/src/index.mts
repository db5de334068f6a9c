// Both kinds of module get the same classes, so that instanceof works across them.
export { Cluster, MinikafkaError, WaitTimeout, binary, forTests, start } from "./index.js";
export type * from "./index.js";
