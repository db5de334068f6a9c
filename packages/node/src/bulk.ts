// The binary form in which records pass through the HTTP API: a line of JSON, and then the records.

import { MinikafkaError } from "./http.js";
import { type Data, isDocument, type KafkaRecord, type NewRecord } from "./records.js";

/** Where each field of a record's head begins. */
const at = {
  size: 0, flags: 4, partition: 5, timestamp: 9, offset: 17, keySchemaId: 29, valueSchemaId: 33,
  keyBytes: 37, valueBytes: 41, headerCount: 45, key: 49,
};

const flag = { hasPartition: 1, hasTimestamp: 2, aborted: 4, uncommitted: 8, hasNotes: 16 };

const lengthBytes = 4;

function bytesOf(data: Data | object): Buffer | null {
  if (data === null) return null;
  return Buffer.from(isDocument(data) ? JSON.stringify(data) : (data as Uint8Array | string));
}

function withLength(data: Buffer | null): Buffer[] {
  const length = Buffer.allocUnsafe(lengthBytes);
  length.writeInt32BE(data?.length ?? -1);
  return data ? [length, data] : [length];
}

function pack(record: NewRecord): Buffer {
  const { key = null, headers = [], partition = null, timestampMs = null } = record;
  if (((partition ?? 0) | 0) !== (partition ?? 0) || !Number.isSafeInteger(timestampMs ?? 0)) {
    throw new MinikafkaError(`cannot write partition ${partition} and timestampMs ${timestampMs}; give whole numbers`);
  }
  const pairs = Array.isArray(headers) ? headers : Object.entries(headers);
  const [keyBytes, valueBytes] = [bytesOf(key), bytesOf(record.value)];
  const parts = [Buffer.alloc(at.key), keyBytes, valueBytes].filter((part) => part !== null);
  const rest = pairs.flatMap(([name, data]) => [...withLength(Buffer.from(name)), ...withLength(bytesOf(data))]);
  const packed = Buffer.concat([...parts, ...rest]);
  packed.writeInt32BE(packed.length, at.size);
  packed[at.flags] = (partition === null ? 0 : flag.hasPartition) | (timestampMs === null ? 0 : flag.hasTimestamp);
  packed.writeInt32BE(partition ?? 0, at.partition);
  packed.writeBigInt64BE(BigInt(timestampMs ?? 0), at.timestamp);
  packed.writeInt32BE(keyBytes?.length ?? -1, at.keyBytes);
  packed.writeInt32BE(valueBytes?.length ?? -1, at.valueBytes);
  packed.writeInt32BE(pairs.length, at.headerCount);
  return packed;
}

/** @internal */
export function writeBody(options: object, records: NewRecord[]): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(options)}\n`), ...records.map(pack)]);
}

function unpack(packed: Buffer): KafkaRecord {
  let position = at.key;
  const take = (length: number) => {
    if (length < 0) return null;
    position += length;
    return Buffer.from(packed.subarray(position - length, position)); // A copy, so that it does not hold the page.
  };
  const next = () => {
    position += lengthBytes;
    return take(packed.readInt32BE(position - lengthBytes));
  };
  const flags = packed.readUInt8(at.flags);
  const record: KafkaRecord = {
    partition: packed.readInt32BE(at.partition),
    offset: Number(packed.readBigInt64BE(at.offset)),
    timestampMs: Number(packed.readBigInt64BE(at.timestamp)),
    aborted: (flags & flag.aborted) !== 0,
    uncommitted: (flags & flag.uncommitted) !== 0,
    key: take(packed.readInt32BE(at.keyBytes)),
    value: take(packed.readInt32BE(at.valueBytes)),
    headers: [],
  };
  for (let left = packed.readInt32BE(at.headerCount); left > 0; left--) record.headers.push([String(next()), next()]);
  for (const name of ["keySchemaId", "valueSchemaId"] as const) {
    const id = packed.readInt32BE(at[name]);
    if (id !== 0) record[name] = id;
  }
  if (flags & flag.hasNotes) {
    for (const name of ["keyMessage", "valueMessage", "keyError", "valueError"]) {
      const note = String(next());
      if (note) Object.assign(record, { [name]: note });
    }
  }
  return record;
}

/** @internal Adds a page's records to a list, and returns its cursors. */
export function readPage(page: Buffer, into: KafkaRecord[]): { next?: string; timedOut?: string } {
  const lineEnd = page.indexOf("\n");
  for (let start = lineEnd + 1; start < page.length; ) {
    const end = start + page.readInt32BE(start + at.size);
    into.push(unpack(page.subarray(start, end)));
    start = end;
  }
  return JSON.parse(page.toString("utf8", 0, lineEnd)) as { next?: string; timedOut?: string };
}
