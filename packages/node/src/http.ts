import { type IncomingMessage, request } from "node:http";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";

/** Milliseconds, or text such as "8d". */
export type Duration = number | string;

/** Keys of server.properties, or of a topic. */
export type Settings = Record<string, string | number | boolean>;

/** The broker has refused, or cannot be reached. */
export class MinikafkaError extends Error {
  override name = "MinikafkaError";

  /** @param status That of HTTP, if there was an answer. */
  constructor(message: string, readonly status?: number) {
    super(message);
  }
}

/** What a test waited for did not happen. The message says why. */
export class WaitTimeout extends MinikafkaError {
  override name = "WaitTimeout";
}

/** @internal */
export function duration(value: Duration | undefined): string | undefined {
  return typeof value === "number" ? `${Math.max(Math.round(value * 1000), 1)}us` : value;
}

/** @internal */
export function texts(settings: Settings = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, String(value)]));
}

/** @internal */
export function pairs(settings: Settings = {}): string[] {
  return Object.entries(settings).map(([key, value]) => `${key}=${value}`);
}

/** Escapes every byte but letters and digits, so that no name is taken for a step of a path, such as "..". */
function escape(value: unknown): string {
  const bytes = ArrayBuffer.isView(value) ? Buffer.from(value as Uint8Array) : Buffer.from(String(value));
  return bytes.toString("latin1").replace(/\W/g, (c) => `%${c.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** @internal Calls of the HTTP API. It uses no proxy, whatever the environment says. */
export class Api {
  constructor(readonly url: string, readonly token: string) {}

  /** Fills the route's {…} with names. The fields that are defined are its query, or its body if it takes one. */
  async call<T>(route: string, names: (string | number)[] = [], fields: object = {}): Promise<T> {
    const inQuery = /^(GET|DELETE) /.test(route);
    const answer = await this.open(route, names, inQuery ? fields : {}, inQuery ? "" : JSON.stringify(fields));
    return JSON.parse(await text(answer)) as T;
  }

  /** A body that is a Buffer holds records in their binary form. */
  async open(
    route: string, names: (string | number)[], query: object, body: string | Buffer | Readable,
  ): Promise<Readable> {
    const [method, pattern = ""] = route.split(" ");
    const unused = [...names];
    const parameters = Object.entries(query).flatMap(([name, value]: [string, unknown]) =>
      value === undefined ? [] : [value].flat().map((one) => `${name}=${escape(one)}`),
    );
    const path = `${pattern.replace(/{\w+}/g, () => escape(unused.shift()))}?${parameters.join("&")}`;
    const headers: Record<string, string> = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    if (Buffer.isBuffer(body)) headers["Content-Type"] = "application/vnd.minikafka.records";
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(this.url, { method, path, headers, agent: false }, resolve).on("error", (error) =>
        reject(new MinikafkaError(`the broker at ${this.url} does not answer: ${error.message}`)),
      );
      if (typeof body === "string" || Buffer.isBuffer(body)) sent.end(body);
      else body.on("error", reject).on("error", () => sent.destroy()).pipe(sent);
    });
    if (answer.statusCode === 200) return answer;
    const failure = await text(answer);
    const message = failure.startsWith("{") ? (JSON.parse(failure) as { error: string }).error : failure;
    throw new (answer.statusCode === 408 ? WaitTimeout : MinikafkaError)(message, answer.statusCode);
  }
}
