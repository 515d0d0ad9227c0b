import { ApiError, Failure, Transient } from "./errors";
import { readInput, refuseEnv } from "./input";
import { redact } from "./output";

interface Command {
  run(input: never): Promise<void>;
}

/** Loaded on demand, so that no command pays for another's code. */
const commands: Record<string, () => Promise<Command>> = {
  probe: () => import("./probe/command.js"),
  credential: () => import("./credential.js"),
  diagnose: () => import("./diagnose.js"),
  teardown: () => import("./teardown/command.js"),
  guard: () => import("./teardown/guard.js"),
  "operator-guard": () => import("./teardown/operator-guard.js"),
  "removal-guard": () => import("./teardown/removal-guard.js"),
  begin: async () => ({ run: (await import("./releases/prepare.js")).begin }),
  prepare: async () => ({ run: (await import("./releases/prepare.js")).prepare }),
  watch: async () => ({ run: (await import("./releases/watch.js")).watch }),
  finish: async () => ({ run: (await import("./releases/finish.js")).finish }),
  permit: async () => ({ run: (await import("./gate/whole-destroy.js")).permit }),
  "last-teardown": () => import("./teardown/last.js"),
  patch: async () => ({ run: (await import("./patches/commands.js")).patch }),
  unpatch: async () => ({ run: (await import("./patches/commands.js")).unpatch }),
  "aws-node-save": () => import("./eks/aws-node-save.js"),
  "aws-node-record": () => import("./eks/aws-node-record.js"),
  "aws-node-roll": () => import("./eks/aws-node-roll.js"),
  "aws-node-restore": () => import("./eks/aws-node-restore.js"),
  "eks-hand-over": () => import("./eks/hand-over.js"),
  "eks-log-retention": () => import("./eks/log-retention.js"),
  "eks-pod-identity": () => import("./eks/pod-identity.js"),
  "eks-refresh": () => import("./eks/refresh.js"),
  "eks-resize": () => import("./eks/resize.js"),
  "eks-sweep": () => import("./eks/sweep.js"),
  "eks-strays": () => import("./eks/left-overs/command.js"),
  "eks-token": () => import("./eks/token.js"),
  "pool-hand-over": () => import("./nodes/pools.js"),
  "hcp-check": () => import("./hcp/check.js"),
  "hcp-settle": () => import("./hcp/settle.js"),
  "hcp-gone": () => import("./hcp/gone.js"),
};

/** No provisioner runs these, so they take arguments or standard input. */
const withArguments: Record<string, () => Promise<Command>> = {
  runner: () => import("./runner.js"),
  render: () => import("./releases/render.js"),
  look: async () => ({ run: (await import("./releases/query.js")).look }),
  leave: async () => ({ run: (await import("./releases/query.js")).leave }),
  "eks-addon-versions": () => import("./eks/addon-versions.js"),
  "earlier-pools": () => import("./old-state/pools.js"),
  disarm: () => import("./releases/disarm.js"),
  "forget-run": () => import("./releases/run-file.js"),
  "preview-destroy": () => import("./teardown/preview-destroy.js"),
  diff: () => import("./diff/command.js"),
  capture: async () => ({ run: (await import("./diff/capture.js")).capture }),
  status: () => import("./drift/status.js"),
  repair: () => import("./drift/repair.js"),
  "eject-check": async () => ({ run: (await import("./releases/eject.js")).check }),
  eject: async () => ({ run: (await import("./releases/eject.js")).eject }),
  "eject-end": async () => ({ run: (await import("./releases/eject.js")).end }),
};

function explain(error: unknown): string {
  if (error instanceof Failure) return `${error.problem}\n${error.remedy}`;
  if (error instanceof ApiError || error instanceof Transient) return `${error.message}\n${error.remedy}`;
  return `Unexpected error, probably a bug in cdktf-kube-lifecycle: ${error instanceof Error ? error.stack : error}`;
}

/** Requests that were abandoned at the deadline must not keep the process alive. */
function exit(code: number, message: string = ""): void {
  process.stdout.write("", () => process.stderr.write(redact(message), () => process.exit(code)));
}

async function main(name: string): Promise<void> {
  let prefix = "";
  try {
    if (Object.hasOwn(withArguments, name)) {
      await (await withArguments[name]()).run(process.argv.slice(3) as never);
      return exit(0);
    }
    if (!Object.hasOwn(commands, name)) {
      throw new Failure(`There is no command "${name}".`, `Use one of: ${Object.keys(commands).join(", ")}.`);
    }
    const input = readInput();
    prefix = `[${input.cluster}] `;
    // Synth may run in another shell than the deploy does.
    if (name !== "diagnose") refuseEnv(input);
    await (await commands[name]()).run(input as never);
    exit(0);
  } catch (error) {
    exit(1, `${prefix}${explain(error)}\n`);
  }
}

void main(process.argv[2] ?? "");
