#!/usr/bin/env node
// The minikafka command. Node cannot replace itself with another program, so it waits, and passes signals on.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { binary } from "./process.js";

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the broker too, and a second one would cut its clean-up short.
process.on("SIGINT", () => process.stderr.isTTY || child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
