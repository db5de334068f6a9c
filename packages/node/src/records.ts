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

type Encoded = { base64: string } | null;

/** @internal */
export interface RecordJson extends Partial<Omit<KafkaRecord, "key" | "value" | "headers">> {
  key: Encoded;
  value: Encoded;
  headers?: { key: string; value: Encoded }[];
}

/** @internal ArrayBuffer.isView also knows a Buffer that comes from outside Jest's sandbox. */
export function isDocument(data: Data | object | undefined): boolean {
  return data !== undefined && data !== null && typeof data !== "string" && !ArrayBuffer.isView(data);
}

function encode(data: Data | object): Encoded {
  if (data === null) return null;
  const bytes = isDocument(data) ? Buffer.from(JSON.stringify(data)) : Buffer.from(data as Uint8Array | string);
  return { base64: bytes.toString("base64") };
}

const decode = (data: Encoded): Bytes | null => data && Buffer.from(data.base64, "base64");

/** @internal */
export function toJson({ key = null, value, headers = [], partition, timestampMs }: NewRecord): RecordJson {
  const pairs = Array.isArray(headers) ? headers : Object.entries(headers);
  const encoded = pairs.map(([name, data]) => ({ key: name, value: encode(data) }));
  return { key: encode(key), value: encode(value), headers: encoded, partition, timestampMs };
}

/** @internal */
export function fromJson({ key, value, headers = [], ...rest }: RecordJson): KafkaRecord {
  const pairs = headers.map((header): [string, Bytes | null] => [header.key, decode(header.value)]);
  const defaults = { partition: 0, offset: 0, timestampMs: 0, aborted: false, uncommitted: false };
  return { ...defaults, ...rest, key: decode(key), value: decode(value), headers: pairs };
}

/** @internal */
export function queryOf({ headers = {}, since, timeout, ...rest }: Omit<Selection, "count">): object {
  const header = Object.entries(headers).map(([name, value]) => `${name}=${value}`);
  return { ...rest, header, since: duration(since), timeout: duration(timeout), encoding: "base64" };
}
