import { type Duration, duration } from "./http.js";

/** A key or a value. Text is sent as UTF-8, and a null value is a tombstone. */
export type Data = Uint8Array | string | null;

/** A Buffer. */
export interface Bytes extends Uint8Array {
  toString(encoding?: string): string;
}

/** A record to write. */
export interface NewRecord {
  /** An object or an array is sent as JSON. */
  value: Data | object;
  key?: Data | object;
  headers?: Record<string, Data> | [string, Data][];
  partition?: number;
  /** Unix milliseconds; now by default. */
  timestampMs?: number;
}

/** A record that was read. It can be written again as it is. */
export interface KafkaRecord {
  value: Bytes | null;
  key: Bytes | null;
  headers: [string, Bytes | null][];
  partition: number;
  offset: number;
  timestampMs: number;
  aborted: boolean;
  uncommitted: boolean;
  /** With decode, the ids of the schemas that were used. */
  keySchemaId?: number;
  valueSchemaId?: number;
  /** With decode, why the key or the value was left as it is. */
  keyError?: string;
  valueError?: string;
}

/** Which records to read. */
export interface Selection {
  /** At most this many. */
  count?: number;
  /** Wait this long for count records, or for one, and throw a WaitTimeout if fewer come. */
  timeout?: Duration;
  key?: Uint8Array | string;
  headers?: Record<string, string>;
  /** Text that the value must hold. */
  contains?: string;
  /** Leave out aborted records, and stop at an open transaction. */
  committed?: boolean;
  partition?: number;
  offset?: number;
  /** The newest this many that match. */
  last?: number;
  since?: Duration;
  fromEnd?: boolean;
  /** One order across partitions. */
  byTime?: boolean;
  /** Turn keys and values that name a schema into JSON, before they are matched. */
  decode?: boolean;
}

/** @internal ArrayBuffer.isView also knows a Buffer that comes from outside Jest's sandbox. */
export function isDocument(data: Data | object | undefined): boolean {
  return data !== undefined && data !== null && typeof data !== "string" && !ArrayBuffer.isView(data);
}

/** @internal */
export function queryOf({ headers = {}, since, timeout, ...rest }: Omit<Selection, "count">): object {
  const header = Object.entries(headers).map(([name, value]) => `${name}=${value}`);
  return { ...rest, header, since: duration(since), timeout: duration(timeout), encoding: "binary" };
}
