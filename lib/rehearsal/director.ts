/** Runs Terraform over the stacks, one phase at a time, and keeps the record. */
import { join } from "node:path";
import { forEachAsync } from "es-toolkit/array";
import { asText, inOrder } from "../cli/diff/text";
import type { Stack } from "../inspect/model";
import type { RehearsalChange, RehearsalFailure, RehearsalPhase, RehearsalPhaseName } from "../protocol/rehearsal";
import type { Draft } from "./copy/draft";
import { allowDestroy } from "./copy/protection";
import { stackFolder, writeCode, writeStack } from "./copy/write";
import { summarize } from "./report/changes";
import { changesInClusters } from "./report/diff";
import { judgeSecondPlan } from "./report/differences";
import { failuresIn, observations, podsRefused, remedyFor } from "./report/explain";
import { watchErrors } from "./report/live";
import { blockOf, pathOf, spansOf } from "./report/spans";
import { linesOf, timeOf } from "./report/text";
import { parsePlan } from "./sandbox/terraform/plan";
import { runner, type RunOptions, type RunResult } from "./sandbox/terraform/run";
import { Stack as Terraform } from "./sandbox/terraform/stack";
import { stuckObjects, takeCensus } from "./world/census";
import type { World } from "./world/world";

/** Each run of a cloud's provider takes about a gigabyte. */
const AT_ONCE = 3;

/** A cloud's provider sleeps for minutes of its own accord. The others, and the program, only need time to say why. */
const GRACE_SECONDS = { cloud: 180, kubernetes: 20 };

interface DirectorOptions {
  readonly root: string;
  readonly world: World;
  /** The newer app's, then the older one's. */
  readonly stacks: readonly Stack[];
  readonly timeoutSeconds: number;
  readonly say: (line: string) => void;
  readonly verbose?: boolean;
}

export class Director {
  readonly phases: RehearsalPhase[] = [];
  readonly failures: RehearsalFailure[] = [];
  readonly changes: RehearsalChange[] = [];
  private readonly terraforms = new Map<Draft, Terraform>();

  constructor(private readonly options: DirectorOptions) {}

  /** Stacks that cannot meet run at once, and the others stop at the first that fails. Returns whether all went well. */
  async run(name: RehearsalPhaseName, drafts: Draft[]): Promise<boolean> {
    const { world, stacks, say } = this.options;
    const { timeline } = world;
    const [first, known] = [timeline.events.length, this.failures.length];
    const from = timeline.now;
    const tell = (text: string) => say(`${timeOf((timeline.now - from) / 1000)}  ${text}`);
    const stopTelling = timeline.on(/^(created|modified|destroyed|imported) /, ({ name: event, detail }) => {
      const [verb, address] = event.split(/ (.*)/);
      const block = blockOf(stacks, detail?.stack, address);
      const path = pathOf(stacks, detail?.stack, address);
      const passed = verb === "destroyed" ? "removed" : "passed";
      if (block?.checkpoint) tell(`checkpoint ${block.checkpoint} ${passed} (${detail.stack})`);
      else if (block && !block.plumbing) tell(`  ${verb} ${path}`);
      const [, type] = /\bterraform_data\.made_up_(\w+)-/.exec(address) ?? [];
      if (type && verb === "created") drafts[0].needs.notes.add(`Made up ${path}, as ${type} has no stand-in.`);
    });
    // A plan changes nothing, so no other waits for it.
    const queues = name === "plan" ? drafts.map((draft) => [draft]) : world.estates;
    const work = async (queue: Draft[]): Promise<void> => {
      for (const draft of drafts.filter((one) => queue.includes(one))) {
        say(`${name} ${draft.stack.name}`);
        const failures = await this.runStack(name, draft, first, tell);
        this.failures.push(...failures);
        for (const line of failures.flatMap(linesOf)) say(line);
        if (failures.length > 0) break;
      }
    };
    await forEachAsync(queues, work, { concurrency: AT_ONCE });
    stopTelling();
    const to = timeline.now;
    this.phases.push({
      name,
      seconds: Math.round(to - from) / 1000,
      spans: spansOf(timeline.events.slice(first), stacks, from, to),
    });
    return this.failures.length === known;
  }

  /** What a deploy of these would do inside the clusters, as text. */
  async diff(drafts: Draft[]): Promise<string> {
    const { world, say } = this.options;
    say("diff");
    const changes = [];
    for (const estate of world.estates) {
      const own = drafts.filter((draft) => estate.includes(draft));
      changes.push(
        ...(await changesInClusters(
          world,
          own.map((draft) => [draft, this.terraformOf(draft)]),
        )),
      );
    }
    const text = asText(inOrder(changes));
    say(text);
    return text;
  }

  private terraformOf(draft: Draft): Terraform {
    const { root, world } = this.options;
    if (!this.terraforms.has(draft)) {
      writeStack(root, draft, world.addresses, world.rename(draft));
      const [stack, cwd] = [draft.stack.name, stackFolder(root, draft.stack.name)];
      const env = world.environment(draft);
      const run = runner({ cwd, stack, env, timeline: world.timeline, kill: new AbortController().signal });
      this.terraforms.set(draft, new Terraform(stack, cwd, run));
    }
    return this.terraforms.get(draft)!;
  }

  private async runStack(
    phase: RehearsalPhaseName,
    draft: Draft,
    first: number,
    tell: (text: string) => void,
  ): Promise<RehearsalFailure[]> {
    const { world, stacks, say, verbose } = this.options;
    const stack = draft.stack.name;
    const terraform = this.terraformOf(draft);
    if (phase === "destroy") {
      draft.all.forEach(allowDestroy);
      writeCode(terraform.dir, draft, world.addresses, world.rename(draft));
    }
    const watch = this.watchForStall(stack);
    const errors = watchErrors(join(terraform.dir, "errors.log"), (address, message) =>
      tell(`  FAILED ${pathOf(stacks, stack, address)}: ${message.slice(0, 300)}`),
    );
    const onLine = (line: string) => {
      const waiting = /\(local-exec\): (Waiting for .*)$/.exec(line)?.[1];
      if (verbose) say(line);
      else if (waiting) tell(`    ${waiting}`);
    };
    const options: RunOptions = { onLine, env: errors.env, kill: watch.signal, parallelism: world.faults?.parallelism };
    const verb = phase === "plan" ? "tryPlan" : phase === "destroy" ? "tryDestroy" : "tryApply";
    const result: RunResult = await terraform[verb](options).finally(() => (watch.stop(), errors.stop()));

    if (result.exitCode !== 0) {
      const seen = await this.observe(phase, first);
      if (!watch.signal.aborted) return failuresIn(result.output, { phase, stack, stacks, seen });
      const error = `It did not finish, and nothing else happened for ${watch.limit()} s.`;
      const running = [...watch.running].map((address) => pathOf(stacks, stack, address));
      const [cause, remedy] = [[error, ...seen].join("\n"), remedyFor(error, seen)];
      return (running.length > 0 ? running : [stack]).map((construct) => ({ phase, construct, cause, remedy }));
    }
    if (phase === "change") this.changes.push(...summarize(stacks, stack, parsePlan(result).changes));
    if (phase !== "plan") return [];
    return judgeSecondPlan(draft, result, () => terraform.tryPlan({ args: ["-refresh=false"] }));
  }

  /** What went wrong in the clusters, which Terraform's error seldom says. */
  private async observe(phase: RehearsalPhaseName, first: number): Promise<string[]> {
    const { world } = this.options;
    const stuck = phase === "deploy" ? [] : stuckObjects(await takeCensus(world));
    const events = await Promise.all(
      world.sites.live.map(({ kube }) => kube.api.list("/api/v1/events").catch(() => [])),
    );
    const refused = phase === "destroy" ? [] : podsRefused(events.flat());
    return [observations(world.timeline.events.slice(first)), refused, stuck].flatMap((some) =>
      [...new Set(some)].slice(0, 3),
    );
  }

  /** Terraform would wait for up to an hour on what is stuck, and a rehearsal should not. */
  private watchForStall(stack: string) {
    const { world, timeoutSeconds } = this.options;
    const controller = new AbortController();
    const running = new Set<string>();
    const types = () => [...running].map((address) => address.replace(/^(module\.[\w-]+(\[.*?\])?\.)+/, ""));
    const inCluster = () => running.size > 0 && types().every((type) => /^(kubernetes|helm|terraform)_/.test(type));
    // Helm may wait once for the release, and once more to take it back.
    const waits = () => (types().some((type) => type.startsWith("helm_")) ? 2 : 1);
    const limit = () => waits() * timeoutSeconds + GRACE_SECONDS[inCluster() ? "kubernetes" : "cloud"];
    // The app's own sleep ends by itself.
    const giveUp = () => types().some((type) => type.startsWith("time_sleep.")) || controller.abort();
    let timer = setTimeout(giveUp, limit() * 1000);
    const off = world.timeline.on(/^(creat|modify|modifi|destroy|import)(ing|ed) /, ({ name, detail }) => {
      if (detail?.stack !== stack) return;
      const [verb, address] = name.split(/ (.*)/);
      if (verb.endsWith("ing")) running.add(address);
      else running.delete(address);
      clearTimeout(timer);
      timer = setTimeout(giveUp, limit() * 1000);
    });
    return { signal: controller.signal, running, limit, stop: () => (off(), clearTimeout(timer)) };
  }
}
