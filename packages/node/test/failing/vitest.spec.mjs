import { forTests } from "minikafka";
import * as vitest from "vitest";
import stuck from "./stuck.cjs";

vitest.test("stuck", stuck(forTests({}, vitest)));
