/** One rehearsal from its options to its report. Whoever calls it ends the process afterwards. */
import { writeFileSync } from "node:fs";
import { stacksMatching } from "../cli/command";
import { readAssembly } from "../inspect/assembly";
import { buildGraph, type Graph } from "../inspect/graph";
import { InspectError, type Stack, type StackSource } from "../inspect/model";
import type { RehearsalOptions, RehearsalReport } from "../protocol/rehearsal";
import { type Draft, Needs } from "./copy/draft";
import { prepare } from "./copy/prepare";
import { SkipList } from "./copy/skip";
import { writeShared } from "./copy/write";
import { Director } from "./director";
import { toHtml } from "./report/html";
import { tempDir } from "./sandbox/support/process";
import { waitFor } from "./sandbox/support/wait";
import { readObjects } from "./settings";
import { aksClustersIn } from "./world/azure";
import { objectChanges, remains, settledCensus, takeCensus } from "./world/census";
import { estatesOf } from "./world/estates";
import { plant } from "./world/objects";
import { installTools } from "./world/tools";
import { World } from "./world/world";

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
export async function draftApps(sources: StackSource[], options: RehearsalOptions, say: Run["say"] = () => {}) {
  const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, stacks: patterns = [] } = options;
  const graphs = [sources, ...(options.from ? [readAssembly(options.from)] : [])].map(buildGraph);
  const skips = new SkipList(options.skip ?? {}, graphs);
  const needs = new Needs(options, skips);
  const withNeeds = (stack: Stack): Stack[] => [stack, ...stack.needs.flatMap(withNeeds)];
  const chosen = new Set(
    stacksMatching(graphs[0], patterns)
      .flatMap(withNeeds)
      .map(({ name }) => name),
  );
  const draft = async (app: Graph, older: Draft[]): Promise<Draft[]> => {
    const stacks = app.stacks.filter(({ name }) => patterns.length === 0 || chosen.has(name));
    const drafts = await prepare({ stacks, timeoutSeconds, older, say }, needs);
    if (estatesOf(drafts).some((estate) => aksClustersIn(estate.flatMap(({ all }) => all)) > 1)) {
      needs.refusals.add(
        "Stacks that depend on each other have several AKS clusters, and the sandbox holds one. Skip the others.",
      );
    }
    return drafts;
  };
  const older = graphs[1] ? await draft(graphs[1], []) : [];
  const drafts = await draft(graphs[0], older);
  // A name may lie in a module that was refused, or that belongs to a stack which is left out.
  if (needs.refusals.size === 0 && patterns.length === 0) skips.checkAllUsed();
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
  const destroys = !keep && options.destroy !== false;
  const [given, objects] = [readObjects(options.given), readObjects(options.objects)];
  const { needs, drafts, older, timeoutSeconds } = await draftApps(sources, options, say);
  const all = [...drafts, ...older];
  const providers = await installTools(needs, all, say);
  const root = tempDir("rehearsal").path;
  say("Starting the sandbox");
  const [, world] = await Promise.all([
    writeShared(root, needs, say),
    World.start({ root, needs, drafts: all, providers, given, timeoutSeconds, seed: options.faults }),
  ]);
  const director = new Director({ root, world, stacks: all.map(({ stack }) => stack), timeoutSeconds, say, verbose });
  const { phases, failures, changes } = director;
  const atFirst = await takeCensus(world);
  // CDKTF does not destroy a stack that leaves the app.
  const abandoned = older.filter(({ stack }) => !drafts.some((one) => one.stack.name === stack.name));

  let diff: string | undefined;
  const deploy = async (): Promise<boolean> => {
    if (!options.from) return director.run("deploy", drafts);
    if (!(await director.run("deploy", older))) return false;
    const before = await settledCensus(world, timeoutSeconds);
    diff = await director.diff(drafts);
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
    if (destroys && (await director.run("destroy", [...abandoned.toReversed(), ...drafts.toReversed()]))) {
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
  if (!destroys) needs.notes.add("The destroy was not rehearsed.");
  if (world.faults)
    needs.notes.add(
      `With the seed ${options.faults}, parts came late and ${world.timeline.all("fault *").length} requests met a fault.`,
    );
  const report: RehearsalReport = {
    passed: failures.length === 0,
    stacks: drafts.map(({ stack }) => stack.name),
    seconds: Math.round(performance.now() - began) / 1000,
    phases,
    failures,
    changes,
    diff,
    ...found,
    real: world.real,
    standIns: world.standIns,
    notes: [...needs.notes],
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
