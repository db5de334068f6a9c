const hooks = require("node:test");
const cases = require("./cases.cjs");

const kafka = require("minikafka").forTests(cases.options, hooks);
hooks.test("stuck", () => cases.stuck(kafka));
hooks.test("writes twice", () => cases.writeTwice(kafka));
