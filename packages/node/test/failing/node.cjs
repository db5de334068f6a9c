const hooks = require("node:test");

hooks.test("stuck", require("./stuck.cjs")(require("minikafka").forTests({}, hooks)));
