/** Runs Terraform over the stacks, one phase at a time, and keeps the record. */
import type { Stack } from "../inspect/model";
import type { RehearsalChange, RehearsalFailure, RehearsalPhase, RehearsalPhaseName } from "../protocol/rehearsal";
import type { Draft } from "./copy/draft";
import { stackFolder, writeStack } from "./copy/write";
import { failuresIn, observations, remedyFor } from "./report/explain";
import { blockOf, spansOf } from "./report/spans";
import { timeOf } from "./report/text";
import { type Change, parsePlan } from "./sandbox/terraform/plan";
import { runner, type RunOptions, type RunResult } from "./sandbox/terraform/run";
import { Stack as Terraform } from "./sandbox/terraform/stack";
import { stuckObjects, takeCensus } from "./world/census";
import type { World } from "./world/world";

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

  /** Stops at the first stack that fails. Returns whether all went well. */
  async run(name: RehearsalPhaseName, drafts: Draft[]): Promise<boolean> {
    const { world, stacks, say } = this.options;
    const { timeline } = world;
    const [first, known] = [timeline.events.length, this.failures.length];
    const from = timeline.now;
    const tell = (text: string) => say(`${timeOf((timeline.now - from) / 1000)}  ${text}`);
    const stopTelling = timeline.on(/^(created|modified|destroyed|imported) /, ({ name: event, detail }) => {
      const [verb, address] = event.split(/ (.*)/);
      const block = blockOf(stacks, detail?.stack, address);
      if (block?.checkpoint) tell(`checkpoint ${block.checkpoint} ${verb === "destroyed" ? "removed" : "passed"}`);
      else if (block && !block.plumbing) tell(`  ${verb} ${block.path}`);
    });
    for (const draft of drafts) {
      say(`${name} ${draft.stack.name}`);
      await this.runStack(name, draft, first, tell);
      if (this.failures.length > known) break;
    }
    stopTelling();
    const to = timeline.now;
    this.phases.push({
      name,
      seconds: Math.round(to - from) / 1000,
      spans: spansOf(timeline.events.slice(first), stacks, from, to),
    });
    return this.failures.length === known;
  }

  private terraformOf(draft: Draft): Terraform {
    const { root, world } = this.options;
    if (!this.terraforms.has(draft)) {
      writeStack(root, draft, world.addresses, world.rename);
      const [stack, cwd] = [draft.stack.name, stackFolder(root, draft.stack.name)];
      const run = runner({ cwd, stack, env: world.env, timeline: world.timeline, kill: new AbortController().signal });
      this.terraforms.set(draft, new Terraform(stack, cwd, run));
    }
    return this.terraforms.get(draft)!;
  }

  private async runStack(phase: RehearsalPhaseName, draft: Draft, first: number, tell: (text: string) => void) {
    const { world, stacks, say, verbose } = this.options;
    const stack = draft.stack.name;
    const terraform = this.terraformOf(draft);
    const watch = this.watchForStall();
    const onLine = (line: string) => {
      const waiting = /\(local-exec\): (Waiting for .*)$/.exec(line)?.[1];
      if (verbose) say(line);
      else if (waiting) tell(`    ${waiting}`);
    };
    const options: RunOptions = { onLine, kill: watch.signal, parallelism: world.faults?.parallelism };
    const verb = phase === "plan" ? "tryPlan" : phase === "destroy" ? "tryDestroy" : "tryApply";
    const result: RunResult = await terraform[verb](options).finally(watch.stop);
    const pathOf = (address: string) => blockOf(stacks, stack, address)?.path ?? `${stack}/${address}`;

    if (result.exitCode !== 0) {
      const stuck = phase === "deploy" ? [] : stuckObjects(await takeCensus(world)).slice(0, 3);
      const seen = [...observations(world.timeline.events.slice(first)), ...stuck];
      if (!watch.signal.aborted)
        return void this.failures.push(...failuresIn(result.output, { phase, stack, stacks, seen }));
      const cause = [`It did not finish, and nothing else happened for ${watch.limit()} s.`, ...seen].join("\n");
      const constructs = watch.running.size > 0 ? [...watch.running].map(pathOf) : [stack];
      return void this.failures.push(
        ...constructs.map((construct) => ({ phase, construct, cause, remedy: remedyFor(cause) })),
      );
    }
    if (phase === "change") this.changes.push(...this.summarize(stack, parsePlan(result).changes));
    if (phase !== "plan") return;
    const outputs = /^Changes to Outputs:(\n .*)+/m.exec(result.stdout)?.[0];
    const changes = parsePlan(result).changes.filter((change) => change.action !== "read");
    if (outputs && changes.length === 0) {
      const remedy = "Give each output a value that stays the same.";
      this.failures.push({
        phase,
        construct: draft.stack.path,
        cause: `A second plan is not empty. ${outputs}`,
        remedy,
      });
    }
    for (const { address, action } of changes) {
      const diff =
        result.stdout.split(/^(?= {2}# [\w.-]+\S* )/m).find((part) => part.startsWith(`  # ${address} `)) ?? "";
      const lines = diff
        .split("\n")
        .filter((line) => /^ {4,}[-+~] /.test(line))
        .slice(0, 8);
      const cause = [`A second deploy would ${action} it.`, ...lines.map((line) => line.trim())].join("\n");
      const remedy =
        "Give it a value that stays the same, or ignore changes to it. The cause may also be a stand-in that answers unlike the cloud.";
      this.failures.push({ phase, construct: pathOf(address), cause, remedy });
    }
  }

  /**
   * A resource that loses one key and gains another is replaced too, and so is a node group, whose path holds a hash of
   * its settings. The library's own steps come and go.
   */
  private summarize(stack: string, changes: Change[]): RehearsalChange[] {
    const blockAt = (address: string) => blockOf(this.options.stacks, stack, address);
    const subjectOf = (address: string) =>
      blockAt(address)?.path.replace(/\/[0-9a-f]{8}(?=\/)/, "") ?? `${stack}/${address}`;
    const has = (action: string, address: string) =>
      changes.some((one) => one.action === action && subjectOf(one.address) === subjectOf(address));
    return changes.flatMap(({ address, action }): RehearsalChange[] => {
      const block = blockAt(address);
      if (action === "read" || block?.plumbing || block?.checkpoint || (action === "create" && has("delete", address)))
        return [];
      const outcome = action === "forget" ? "keep" : action === "delete" && has("create", address) ? "replace" : action;
      return [{ action: outcome, subject: subjectOf(address), detail: address }];
    });
  }

  /** Terraform would wait for up to an hour on what is stuck, and a rehearsal should not. */
  private watchForStall() {
    const { world, timeoutSeconds } = this.options;
    const controller = new AbortController();
    const running = new Set<string>();
    const inCluster = () =>
      running.size > 0 && [...running].every((address) => /^(kubernetes|helm|terraform)_/.test(address));
    // Helm may wait once for the release, and once more to take it back.
    const waits = () => ([...running].some((address) => address.startsWith("helm_")) ? 2 : 1);
    const limit = () => waits() * timeoutSeconds + GRACE_SECONDS[inCluster() ? "kubernetes" : "cloud"];
    let timer = setTimeout(() => controller.abort(), limit() * 1000);
    const off = world.timeline.on(/^(creat|modify|modifi|destroy|import)(ing|ed) /, ({ name }) => {
      const [verb, address] = name.split(/ (.*)/);
      if (verb.endsWith("ing")) running.add(address);
      else running.delete(address);
      clearTimeout(timer);
      timer = setTimeout(() => controller.abort(), limit() * 1000);
    });
    return { signal: controller.signal, running, limit, stop: () => (off(), clearTimeout(timer)) };
  }
}
