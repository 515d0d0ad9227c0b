#!/usr/bin/env node
import { createRequire } from "node:module";
import { run } from "./run";

// As when the output is piped to `head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

if (process.argv[2] === "rehearse") {
  // It brings the whole sandbox, which no other command should load.
  createRequire(__filename)("../../dist/program/rehearsal.cjs");
} else {
  const { exitCode, stdout, stderr } = run(process.argv.slice(2), process.cwd());
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = exitCode;
}
