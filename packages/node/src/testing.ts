import { performance } from "node:perf_hooks";
import { Cluster, type StartOptions } from "./cluster.js";
import { MinikafkaError } from "./http.js";

export interface TestOptions extends StartOptions {
  /**
   * What to reset between tests. The default is "auto": everything if no client is connected, and otherwise what the
   * last test made and all records.
   */
  reset?: "auto" | "all" | "records" | "nothing";
}

// Each framework has its own types for a hook's context and for its time limit.
type Hook = (run: (...context: never[]) => Promise<void>, limit?: never) => unknown;
type HookName = "before" | "after" | "beforeAll" | "afterAll" | "beforeEach" | "afterEach";

/** The hooks of a test framework: the module vitest or node:test, or Jest's globals. */
export type Hooks = Partial<Record<HookName, (...given: never[]) => unknown>>;

/** Longer than the broker waits for groups to finish. Jest and Vitest give a hook only a few seconds by default. */
const hookLimitMs = 120_000 as never;

/** One file's tests on one cluster. */
class Suite {
  readonly cluster = new Cluster();
  #started?: Promise<void>;

  constructor(private readonly options: TestOptions) {}

  start(): Promise<void> {
    return (this.#started ??= this.cluster.launch(this.options));
  }

  async begin(name: string, limitMs = Infinity, reset = this.options.reset): Promise<number> {
    await this.start();
    const id = await this.cluster.beginTest(name, { reset });
    this.cluster.deadline = performance.now() + (limitMs || Infinity);
    return id;
  }

  /** Throws the broker's report, unless the test has failed already and there is a better place for it. */
  async end(id: number | undefined, failed: boolean, command: string[], show?: (line: string) => void): Promise<void> {
    if (id === undefined) return; // It could not begin.
    this.cluster.deadline = Infinity;
    const { passed, notes, report } = await this.cluster.endTest(id, { failed, command }).catch((error: Error) => {
      return { passed: !failed, notes: [], report: `${error.message}\n${this.cluster.log}` }; // It may have been closed.
    });
    if (passed) {
      for (const note of notes) (show ?? console.warn)(`minikafka: ${note}`);
    } else if (failed && show) {
      for (const line of report.split("\n").filter(Boolean)) show(line);
    } else if (report) {
      throw new MinikafkaError(`what the broker saw:\n${report}`);
    }
  }
}

const exactly = (name: string) => `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;

interface NodeContext {
  name: string;
  fullName?: string;
  passed?: boolean;
  diagnostic(text: string): void;
  after(run: () => Promise<void>): void;
}

function connectNode(suite: Suite, beforeEach: Hook): void {
  beforeEach(async (t: NodeContext) => {
    const id = await suite.begin(t.fullName ?? t.name);
    const command = ["node", "--test", `--test-name-pattern=${exactly(t.name)}`];
    // Node leaves out afterEach for a test that calls t.skip(), and a test that never ends would stop every reset.
    t.after(() => suite.end(id, t.passed === false, command, (line) => t.diagnostic(line)));
  });
}

interface VitestTask {
  name: string;
  suite?: VitestTask;
  timeout?: number;
  result?: { state?: string };
}

interface VitestContext {
  task: VitestTask;
  onTestFinished: (run: () => Promise<void>, limitMs: number) => void;
}

function connectVitest(suite: Suite, beforeEach: Hook): void {
  const nameOf = (task: VitestTask): string => (task.suite ? `${nameOf(task.suite)} ${task.name}` : task.name).trim();
  // Under test.extend, Vitest reads a hook's source text, and wants its parameter to be a pattern like this.
  beforeEach(async ({ task, onTestFinished }: VitestContext) => {
    const id = await suite.begin(nameOf(task), task.timeout);
    const command = ["npx", "vitest", "run", "-t", exactly(nameOf(task))];
    // Vitest leaves out the remaining afterEach hooks once one has thrown.
    onTestFinished(() => suite.end(id, task.result?.state === "fail", command), hookLimitMs);
  }, hookLimitMs);
}

interface JestGlobals {
  expect?: { getState(): { currentTestName?: string } };
}

interface JestEntry {
  children?: JestEntry[];
  concurrent?: boolean;
  status?: string | null;
  errors: unknown[];
  timeout?: number;
}

interface JestState {
  rootDescribeBlock: JestEntry;
  currentlyRunningTest?: JestEntry;
  testTimeout: number;
}

/** Jest has no public way for a hook to learn whether its test has failed, how long it may take, or what runs beside. */
function jestState(): JestState | undefined {
  const key = Object.getOwnPropertySymbols(globalThis).find((symbol) => symbol.description === "JEST_STATE_SYMBOL");
  return key && (Reflect.get(globalThis, key) as JestState);
}

/** Jest starts a file's concurrent tests before all its others, and calls their hooks only later, if at all. */
function mayBeRunning(entry?: JestEntry): boolean {
  return entry?.children?.some(mayBeRunning) ?? (!!entry?.concurrent && !entry.status);
}

function connectJest(suite: Suite, beforeEach: Hook, afterEach: Hook): void {
  const ids: number[] = []; // Its hooks are not told which of several concurrent tests they are for.
  const name = () => (globalThis as JestGlobals).expect?.getState().currentTestName ?? "";
  beforeEach(async () => {
    const state = jestState();
    const limitMs = state?.currentlyRunningTest?.timeout ?? state?.testTimeout;
    ids.push(await suite.begin(name(), limitMs, mayBeRunning(state?.rootDescribeBlock) ? "nothing" : undefined));
  }, hookLimitMs);
  afterEach(() => {
    const failed = !!jestState()?.currentlyRunningTest?.errors.length;
    return suite.end(ids.shift(), failed, ["npx", "jest", "-t", exactly(name())]);
  }, hookLimitMs);
}

/**
 * Gives the tests of a file one cluster. It starts before the first, is reset between them and stops after the last.
 * A finding of the audit fails its test, and a test that fails gets the broker's report.
 */
export function forTests(options: TestOptions = {}, hooks = globalThis as Hooks): Cluster {
  const { beforeAll = hooks.before, afterAll = hooks.after, beforeEach, afterEach } = hooks;
  if (!beforeAll || !afterAll || !beforeEach || !afterEach) {
    throw new MinikafkaError('give forTests the test framework, as in forTests({}, require("node:test"))');
  }
  const suite = new Suite(options);
  const connect = "onTestFailed" in hooks ? connectVitest : hooks.before ? connectNode : connectJest;
  (beforeAll as Hook)(() => suite.start(), connect === connectNode ? undefined : hookLimitMs);
  (afterAll as Hook)(() => suite.cluster.close());
  connect(suite, beforeEach as Hook, afterEach as Hook);
  return suite.cluster;
}
