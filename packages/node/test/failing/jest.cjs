const cases = require("./cases.cjs");

const kafka = require("minikafka").forTests(cases.options);
test("stuck", () => cases.stuck(kafka));
test("writes twice", () => cases.writeTwice(kafka));
test("waits in vain", () => kafka.waitMembers("nobody", 1), 1500);
test.concurrent("short", () => cases.overlap(kafka, "a", 1));
test.concurrent("long", () => cases.overlap(kafka, "b", 200));
