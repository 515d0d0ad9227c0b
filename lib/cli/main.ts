#!/usr/bin/env node
import { run } from "./run";

const { exitCode, stdout, stderr } = run(process.argv.slice(2), process.cwd());
// As when the output is piped to `head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = exitCode;
