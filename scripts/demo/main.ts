import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { run as inspect } from "../../lib/cli/run";
import { Project, repositoryRoot, RunOptions, tempDir, Timeline } from "../../test/sandbox";
import { eksTwoStacks } from "./eks";
import { existingNginx } from "./existing";
import type { Scenario } from "./scenario";

/** The first is the default. */
const SCENARIOS: Scenario[] = [eksTwoStacks, existingNginx];

const USAGE = `Usage: npm run demo -- [scenario] [--verbose]

${SCENARIOS.map(({ example, summary }) => `  ${example.padEnd(18)}${summary}`).join("\n")}`;

async function showOrder({ example }: Scenario, hint: string): Promise<number> {
  const folder = tempDir("demo");
  try {
    const env = { ...process.env, CDKTF_OUTDIR: folder.path };
    execFileSync(process.execPath, ["--import", "tsx", `examples/${example}.ts`], {
      cwd: repositoryRoot,
      env,
      stdio: "inherit",
    });
    const { exitCode, stdout, stderr } = inspect(["order", "--dir", folder.path, "--allow-stale"], repositoryRoot);
    console.log(`${stdout}${stderr}\nThat is the order. Nothing was deployed.\n${hint}`);
    return exitCode;
  } finally {
    await folder.remove();
  }
}

/** The name of each checkpoint, with its stack's if there are several, by address. */
function checkpointsOf(project: Project): Map<string, string> {
  const { stacks } = project;
  return new Map(
    stacks.flatMap((stack) =>
      Object.values<{ checkpoints: Record<string, string> }>(stack.config["//"].kubeLifecycle ?? {})
        .flatMap(({ checkpoints }) => Object.entries(checkpoints))
        .map(
          ([name, address]) =>
            [`${stack.name} ${address}`, stacks.length > 1 ? `${name} (${stack.name})` : name] as const,
        ),
    ),
  );
}

/** Runs the real CLI, and prints checkpoints, waits and the stand-ins' events with their times. */
async function narrate(
  project: Project,
  scenario: Scenario,
  verb: "deploy" | "destroy",
  verbose: boolean,
  on?: RunOptions["on"],
) {
  const start = performance.now();
  const say = (text: string) =>
    console.log(`${((performance.now() - start) / 1000).toFixed(1).padStart(7)} s  ${text}`);
  const checkpoints = checkpointsOf(project);
  const listeners = [
    project.timeline.on(scenario.events, ({ name }) => say(`    ${name}`)),
    project.timeline.on(/^(created|destroyed) null_resource\./, ({ name, detail }) => {
      // cdktf starts a line with its stack's name, except inside a block of lines.
      const address = name.split(" ")[1];
      const candidates = [...checkpoints].filter(([key]) => key.endsWith(` ${address}`));
      const found = candidates.find(([key]) => detail.line.startsWith(`${key.split(" ")[0]} `)) ?? candidates[0];
      if (found) say(`checkpoint ${found[1]} ${verb === "deploy" ? "passed" : "removed"}`);
    }),
  ];
  const onLine = (line: string) => {
    const [, waiting] = /\(local-exec\): (Waiting for .*?)( \(\d+ s of \d+ s\))?$/.exec(line) ?? [];
    if (verbose) console.log(line);
    else if (waiting) say(`    ${waiting}`);
  };
  console.log(`\n$ cdktf ${verb} '*'`);
  await project.cdktf(verb, { on, onLine });
  for (const stop of listeners) stop();
  say(`${verb} complete`);
}

async function deployAndDestroy(scenario: Scenario, verbose: boolean): Promise<number> {
  console.log("Starting the sandbox: a real Kubernetes API server, with stand-ins for the nodes and the cloud.");
  const timeline = new Timeline();
  const world = await scenario.start(timeline);
  let project: Project | undefined;
  try {
    project = await Project.create({ ...world.project, timeline, command: `tsx examples/${scenario.example}.ts` });
    await narrate(project, scenario, "deploy", verbose, world.delays);
    console.log(`Now there: ${(await world.inventory()).join(", ")}.`);
    await narrate(project, scenario, "destroy", verbose);
    const left = await world.inventory();
    console.log(`Left behind: ${left.join(", ") || "nothing"}.`);
    return left.length > 0 ? 1 : 0;
  } finally {
    await project?.stop();
    await world.stop();
  }
}

async function main(): Promise<number> {
  const options = { verbose: { type: "boolean" }, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const scenario = SCENARIOS.find(({ example }) => example === (positionals[0] ?? SCENARIOS[0].example));
  if (values.help || !scenario) {
    console.log(USAGE);
    return values.help ? 0 : 2;
  }
  console.log(`examples/${scenario.example}.ts: ${scenario.summary}\n`);
  const { ensureToolchain, INSTALL_HINT, isCi } = await import("../setup.mjs");
  if (await ensureToolchain()) return deployAndDestroy(scenario, values.verbose ?? false);
  return (await showOrder(scenario, INSTALL_HINT)) || Number(isCi);
}

main().then(
  (code) => (process.exitCode = code),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
