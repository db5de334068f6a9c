test("stuck", require("./stuck.cjs")(require("minikafka").forTests()));
