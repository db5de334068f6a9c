import { performance } from "node:perf_hooks";
import { Cluster, type StartOptions } from "./cluster.js";
import { MinikafkaError } from "./http.js";

export interface TestOptions extends StartOptions {
  /** What to reset between tests. Choose "records" if clients stay connected. The default is "all". */
  reset?: "all" | "records" | "nothing";
}

type Hook = (run: (...context: unknown[]) => Promise<void>) => unknown;

/** The hooks of a test framework: the module vitest or node:test, or Jest's globals. */
export type Hooks = Partial<Record<"before" | "after" | "beforeAll" | "afterAll" | "beforeEach" | "afterEach", Hook>>;

/** What each framework tells an afterEach hook. */
interface Context {
  passed?: boolean; // node:test
  diagnostic?(text: string): void;
  task?: { result?: { state?: string } }; // Vitest
}

function hasFailed(context: Context | undefined): boolean {
  // Jest tells a hook nothing, but keeps the running test under a symbol.
  const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === "JEST_STATE_SYMBOL");
  const jest = key && (Reflect.get(globalThis, key) as { currentlyRunningTest?: { errors: unknown[] } });
  if (jest) return !!jest.currentlyRunningTest?.errors.length;
  return context?.passed === false || context?.task?.result?.state === "fail";
}

/**
 * Gives the tests of a file one cluster. It starts before the first, is reset between them and stops after the last,
 * and a test that fails gets the broker's troubles in its report.
 */
export function forTests({ reset = "all", ...options }: TestOptions = {}, hooks = globalThis as Hooks): Cluster {
  const { beforeAll = hooks.before, afterAll = hooks.after, beforeEach, afterEach } = hooks;
  if (!beforeAll || !afterAll || !beforeEach || !afterEach) {
    throw new MinikafkaError('give forTests the test framework, as in forTests({}, require("node:test"))');
  }
  const cluster = new Cluster();
  let started: Promise<void> | undefined;
  let began: number | undefined;
  beforeAll(() => (started ??= cluster.launch(options)));
  afterAll(() => cluster.close());
  beforeEach(async () => {
    await started;
    if (began !== undefined && reset !== "nothing") {
      await cluster.reset({ keepTopics: reset === "records", mend: true });
    }
    began = performance.now();
  });
  afterEach(async (...given) => { // Jest would take a named parameter for a callback.
    const context = given[0] as Context | undefined;
    if (began === undefined || !hasFailed(context)) return;
    const troubles = await cluster.troubles({ since: performance.now() - began });
    if (!troubles) return;
    if (!context?.diagnostic) throw new MinikafkaError(`what the broker saw:\n${troubles}`);
    for (const line of troubles.trimEnd().split("\n")) context.diagnostic(line);
  });
  return cluster;
}
