import { forTests } from "minikafka";
import * as vitest from "vitest";
import cases from "./cases.cjs";

const test = vitest.test.extend({ kafka: forTests(cases.options, vitest) });
vitest.describe("a teardown that throws", () => {
  vitest.afterEach(() => Promise.reject(new Error("no teardown")));
  test("leaves a record", ({ kafka }) => kafka.produce("left", "tea"));
});
test("is isolated all the same", ({ kafka }) => kafka.expectEmpty("left"));
test("stuck", ({ kafka }) => cases.stuck(kafka));
test("writes twice", ({ kafka }) => cases.writeTwice(kafka));
test("waits in vain", ({ kafka }) => kafka.waitMembers("nobody", 1), 1500);
test.concurrent("short", ({ kafka }) => cases.overlap(kafka, "a", 1));
test.concurrent("long", ({ kafka }) => cases.overlap(kafka, "b", 200));
