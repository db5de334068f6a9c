const hooks = require("node:test");
const cases = require("./cases.cjs");

const kafka = require("minikafka").forTests(cases.options, hooks);
hooks.test("skips itself", (t) => kafka.produce("left", "tea").then(() => t.skip()));
hooks.test("is isolated all the same", () => kafka.expectEmpty("left"));
hooks.test("stuck", () => cases.stuck(kafka));
hooks.test("writes twice", () => cases.writeTwice(kafka));
