/** One rehearsal from its options to its report. Whoever calls it ends the process afterwards. */
import { writeFileSync } from "node:fs";
import { stacksMatching } from "../cli/command";
import { readAssembly } from "../inspect/assembly";
import { buildGraph } from "../inspect/graph";
import { InspectError, type Stack, type StackSource } from "../inspect/model";
import type { RehearsalOptions, RehearsalReport } from "../protocol/rehearsal";
import { type Draft, Needs } from "./copy/draft";
import { prepare } from "./copy/prepare";
import { skippedIn } from "./copy/skip";
import { writeShared } from "./copy/write";
import { Director } from "./director";
import { toHtml } from "./report/html";
import { tempDir } from "./sandbox/support/process";
import { waitFor } from "./sandbox/support/wait";
import { readObjects } from "./settings";
import { aksClustersIn } from "./world/azure";
import { objectChanges, remains, settledCensus, takeCensus } from "./world/census";
import { plant } from "./world/objects";
import { installTools, World } from "./world/world";

const DEFAULT_TIMEOUT_SECONDS = 120;

export interface Run {
  readonly sources: StackSource[];
  readonly options: RehearsalOptions;
  readonly say: (line: string) => void;
  readonly verbose?: boolean;
  /** Ends before the destroy. */
  readonly keep?: boolean;
}

/** Reads both apps and makes their copies in memory. Throws if anything in them cannot be redirected. */
export function draftApps(sources: StackSource[], options: RehearsalOptions) {
  const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, stacks: patterns = [] } = options;
  const needs = new Needs(options);
  const withNeeds = (stack: Stack): Stack[] => [stack, ...stack.needs.flatMap(withNeeds)];
  const graph = buildGraph(sources);
  const chosen = new Set(
    stacksMatching(graph, patterns)
      .flatMap(withNeeds)
      .map(({ name }) => name),
  );
  const draft = (app: typeof graph, older: Draft[]): Draft[] => {
    const stacks = app.stacks.filter(({ name }) => patterns.length === 0 || chosen.has(name));
    const skipped = skippedIn(app, options.skip ?? {}, app !== graph);
    const drafts = prepare({ stacks, timeoutSeconds, skipped, older }, needs);
    if (needs.refusals.size === 0 && aksClustersIn(drafts) > 1) {
      needs.refusals.add(
        "The app has several AKS clusters, and the sandbox holds one. Name the stacks of one at a time.",
      );
    }
    return drafts;
  };
  const older = options.from ? draft(buildGraph(readAssembly(options.from)), []) : [];
  const drafts = draft(graph, older);
  if (needs.refusals.size > 0) {
    const help = "`kube-lifecycle rehearse --help` says how to skip and supply things.";
    throw new InspectError(`Nothing was run, because of these:\n\n${[...needs.refusals].join("\n")}\n\n${help}`);
  }
  return { needs, drafts, older, timeoutSeconds };
}

export async function rehearse({
  sources,
  options,
  say,
  verbose,
  keep,
}: Run): Promise<{ report: RehearsalReport; world: World }> {
  const began = performance.now();
  const [given, objects] = [readObjects(options.given), readObjects(options.objects)];
  const { needs, drafts, older, timeoutSeconds } = draftApps(sources, options);
  const all = [...drafts, ...older];
  const providers = await installTools(needs, all, say);
  const root = tempDir("rehearsal").path;
  await writeShared(root, needs, say);
  say("Starting the sandbox");
  const world = await World.start({ root, needs, drafts: all, providers, given, timeoutSeconds, seed: options.faults });
  const director = new Director({ root, world, stacks: all.map(({ stack }) => stack), timeoutSeconds, say, verbose });
  const { phases, failures, changes } = director;
  const atFirst = await takeCensus(world);
  // CDKTF does not destroy a stack that leaves the app.
  const abandoned = older.filter(({ stack }) => !drafts.some((one) => one.stack.name === stack.name));

  const deploy = async (): Promise<boolean> => {
    if (!options.from) return director.run("deploy", drafts);
    if (!(await director.run("deploy", older))) return false;
    const before = await settledCensus(world, timeoutSeconds);
    if (!(await director.run("change", drafts))) return false;
    changes.push(...objectChanges(before, await settledCensus(world, timeoutSeconds)));
    changes.push(
      ...abandoned.map(({ stack }) => ({ action: "keep" as const, subject: stack.path, detail: "a whole stack" })),
    );
    return true;
  };
  let found = { leftOvers: [] as string[], kept: [] as string[] };
  if (await deploy()) {
    // A second plan that is not empty is no reason to leave the destroy untried.
    await director.run("plan", drafts);
    if (objects.length > 0) await plantEverywhere(world, objects, timeoutSeconds);
    if (!keep && (await director.run("destroy", [...abandoned.toReversed(), ...drafts.toReversed()]))) {
      found = remains(atFirst, await settledCensus(world, timeoutSeconds));
    }
  }
  if (found.leftOvers.length > 0) {
    const remedy =
      "Delete each while its cluster and its controller still run. The library's drain does that for load balancers, and with drain.deleteVolumeClaims for volumes.";
    failures.push({
      phase: "destroy",
      construct: drafts.map(({ stack }) => stack.path).join(", "),
      cause: `The destroy left these over:\n${found.leftOvers.join("\n")}`,
      remedy,
    });
  }

  for (const { name } of world.timeline.all("blocked *"))
    needs.notes.add(`Blocked a connection to ${name.slice("blocked ".length)}.`);
  if (keep) needs.notes.add("With --keep, the destroy was not rehearsed.");
  if (world.faults)
    needs.notes.add(
      `With the seed ${options.faults}, parts came late and ${world.timeline.all("fault *").length} requests met a fault.`,
    );
  const report: RehearsalReport = {
    passed: failures.length === 0,
    stacks: drafts.map(({ stack }) => stack.name),
    seconds: Math.round(performance.now() - began) / 1000,
    ...{ phases, failures, changes, ...found },
    ...{ real: world.real, standIns: world.standIns, notes: [...needs.notes] },
  };
  if (options.report)
    writeFileSync(
      options.report,
      options.report.endsWith(".json") ? JSON.stringify(report, undefined, 2) : toHtml(report),
    );
  return { report, world };
}

/** Returns once the cloud has the load balancers among them, as it would have long before a real destroy. */
async function plantEverywhere(world: World, objects: any[], timeoutSeconds: number): Promise<void> {
  const balanced = objects.filter(
    ({ kind, spec }) => kind === "Ingress" || (kind === "Service" && spec?.type === "LoadBalancer"),
  );
  const names = balanced.map(({ kind, metadata }) => `${kind} ${metadata.namespace ?? "default"}/${metadata.name}`);
  for (const { kube, cloud, name } of world.sites.live) {
    await plant(kube, objects).catch((error) =>
      Promise.reject(new InspectError(`The cluster ${name} refused one of --objects: ${error.message}`)),
    );
    const taken = () => names.every((one) => cloud.loadBalancers.includes(one));
    // A cloud need not serve each of them.
    await waitFor("the load balancers", taken, Math.min(timeoutSeconds, 10) * 1000).catch(() => undefined);
  }
}
