import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { MinikafkaError } from "./http.js";

// The broker gets only these variables, so that the application's KAFKA_* and proxy settings cannot change it.
const inherited = ["TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "USERPROFILE", "MINIKAFKA_RUN"];
const fixed = [
  "serve", "--ephemeral", "--port=0", "--http=127.0.0.1:0", "--log-level=warn", "--exit-with-stdin",
  "--schema-registry",
];
const logCharacters = 32_000;

/** The path of the minikafka program for this platform. */
export function binary(): string {
  const platform = `${process.platform}-${process.arch}`;
  const path = join(__dirname, "..", "bin", platform, process.platform === "win32" ? "minikafka.exe" : "minikafka");
  if (!existsSync(path)) {
    throw new MinikafkaError(`this package was built without ${platform}; build it again with packages/build --all`);
  }
  return path;
}

/** @internal A broker. It ends, and removes its folder, when this process does, however that happens. */
export class Process {
  /** The broker's latest warnings and errors. */
  log = "";
  /** The fields of its ready line. */
  readonly ready: Promise<Record<string, string | undefined>>;
  readonly #child: ChildProcess;
  readonly #pipes: Socket[];
  readonly #closed: Promise<void>;

  constructor(flags: string[], environment: Record<string, string>) {
    const env = { ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])), ...environment };
    // Detached, it outlives a kill of the runner's process group for long enough to clean up.
    const child = spawn(binary(), [...fixed, ...flags], { env, detached: true, windowsHide: true });
    this.#child = child;
    this.#pipes = [child.stdin, child.stdout, child.stderr] as Socket[];
    this.#closed = new Promise((resolve) => child.on("close", () => resolve()));
    child.on("error", (error) => (this.log += error.message));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (this.log = (this.log + text).slice(-logCharacters)));
    this.ready = new Promise((resolve, reject) => {
      void this.#closed.then(() => reject(new MinikafkaError(`the broker could not start:\n${this.log}`)));
      createInterface(child.stdout).once("line", (line) => {
        for (const handle of [child, ...this.#pipes]) handle.unref(); // One that nobody closes must not hang the tests.
        const fields = [...line.matchAll(/ (\w+)=(.*?)(?= \w+=|$)/g)]; // A path may hold spaces.
        resolve(Object.fromEntries(fields.map(([, name, value]) => [name, value])));
      });
    });
  }

  close(): Promise<void> {
    for (const handle of [this.#child, ...this.#pipes]) handle.ref();
    this.#child.stdin?.destroy();
    return this.#closed;
  }
}
