/** `diff`: goes through the steps of a deploy with their own code, on a client that can only read. */
import { json } from "node:stream/consumers";
import { Change, DiffInput } from "../../protocol/diff";
import { StackInput } from "../../protocol/release-input";
import { inParallel } from "../cluster/calls";
import { groupKind, Item, kindOf } from "../cluster/item";
import { Preview } from "../cluster/preview";
import { loadStoredStep } from "../cluster/stored-step";
import { Failure } from "../errors";
import { CLAIM, isAmbient, isPart } from "../gate/kinds";
import { releaseOf, RETENTION } from "../gate/marks";
import { labelOf } from "../kube/helm";
import { muteLog } from "../output";
import { HOOK } from "../releases/documents";
import { problemOf } from "../releases/finish";
import { History } from "../releases/history";
import { plannedInventory } from "../releases/inventory";
import { leave } from "../releases/leave";
import { findOrphans, prune } from "../releases/prune";
import { releasesOf } from "../releases/releases";
import { Stack } from "../releases/stack";
import { ACTIONS } from "../releases/states";
import { diffPatches } from "./patches";
import { asHook, Context, ReleaseDiff } from "./release";
import { Job, renderAll } from "./render";
import { Rendered } from "./rendered";
import { diffRepair } from "./repair";
import { Report } from "./report";
import { Secrets } from "./secrets";

export async function run(): Promise<void> {
  muteLog();
  const inputs = (await json(process.stdin)) as DiffInput[];
  const changes: Change[] = [];
  for (const cluster of new Set(inputs.map((input) => input.cluster)))
    changes.push(...(await new ClusterDiff(inputs.filter((input) => input.cluster === cluster)).changes()));
  process.stdout.write(JSON.stringify(changes));
}

/** One cluster's stacks, each of which sees what those before it would have done. */
class ClusterDiff {
  private readonly preview = new Preview();
  private readonly report = new Report();
  private readonly secrets: Secrets;
  private readonly clusterWide = new Set<string>();
  /** The UIDs of what earlier deploys have kept, which is no news. */
  private readonly keptBefore = new Set<string>();
  /** The UIDs of what a release held before this deploy. */
  private readonly listedBefore = new Set<string>();
  /** The construct of each release, by `namespace/name`. */
  private readonly constructs = new Map<string, string | undefined>();

  constructor(private readonly inputs: DiffInput[]) {
    const all = inputs.map(({ secrecy }) => secrecy);
    const [secret, open] = [all.flatMap((one) => one.secret), all.flatMap((one) => one.open)];
    this.secrets = new Secrets({ secret, open, hiddenKeys: Object.assign({}, ...all.map((one) => one.hiddenKeys)) });
  }

  async changes(): Promise<Change[]> {
    try {
      for (const input of this.inputs) await this.deploy(input);
    } catch (error) {
      throw error instanceof Failure ? new Failure(this.secrets.masked(error.problem), error.remedy) : error;
    }
    for (const [{ action, stack, kind, namespace, name, reason }, item] of this.preview.entries) {
      const isDependent = reason.startsWith("it goes with");
      if (item && isDependent && kindOf(item) !== CLAIM && (isPart(item) || isAmbient(item))) continue;
      if (action === "leave" && this.keptBefore.has(item!.uid)) continue;
      const release = item && releaseOf(item);
      const finding = {
        kind,
        namespace,
        name,
        construct: release && this.constructs.get(labelOf(release)),
        action: action === "leave" || action === "suspend" ? "keep" : action,
        reason: action === "delete" && !isDependent ? "it has left the code" : reason,
      } as const;
      // A later release may have taken it, or have it created again.
      if (action === "block" || !this.report.has(finding)) this.report.add(finding, stack);
    }
    return this.report.changes(this.secrets);
  }

  private async deploy(input: DiffInput): Promise<void> {
    process.chdir(input.directory);
    process.env.KUBE_LIFECYCLE_PLAN = JSON.stringify({ digest: input.digest });
    this.preview.stack = this.report.stack = input.stack;
    const stack = input.step && (await this.open(input.step));
    const reason = "its address is known only at apply, so it is taken to be empty";
    if (!stack) this.report.add({ action: "unknown", construct: input.cluster, name: "the cluster", reason });
    const objects = stack ? await this.uninstall(stack, input) : [];
    const { dropped, finished } = await this.install(stack, input);
    await diffPatches(stack, input.patches, this.report);
    if (stack)
      await this.finish(
        stack,
        [...objects, ...dropped.filter(({ uid }) => !objects.some((one) => one.uid === uid))],
        finished,
      );
  }

  /** Before a stack's first deploy, it has neither an ID nor a marker. */
  private async open(step: NonNullable<DiffInput["step"]>): Promise<Stack> {
    const input = loadStoredStep<StackInput>({ ...step, command: "" });
    const marker = { ...input.marker, name: input.marker.name ?? "none" };
    const stack = { ...input.stack, id: input.stack.id ?? `new-${this.report.stack}` };
    return Stack.connect("The diff", { ...input, marker, stack }, this.preview);
  }

  /** Returns the stack's objects. */
  private async uninstall(stack: Stack, { orders, hookless }: DiffInput): Promise<Item[]> {
    const objects = await stack.objects();
    const listings = await stack.listings();
    for (const item of objects) if (listings.of(item).length > 0) this.listedBefore.add(item.uid);
    // One that is still held was left by a deploy that did not get to its last step.
    for (const { uid, annotations } of await findOrphans(stack, objects))
      if (!this.preview.actionOn(uid) && annotations[RETENTION] !== "held") this.keptBefore.add(uid);
    for (const entry of stack.record.entries) this.constructs.set(labelOf(entry), entry.path);
    const installed = await stack.installed();
    if (orders) await this.report.unlessRefused({ name: "the removal of releases" }, () => leave(stack, orders));
    for (const history of installed.filter((one) => this.preview.armed.delete(String(one))))
      if (!hookless.includes(String(history))) await this.deleteHooks(stack, history);
    if (orders) {
      for (const history of installed) this.secrets.addValuesOf(history);
      stack.forgetHistories();
    }
    return objects;
  }

  private async deleteHooks(stack: Stack, history: History): Promise<void> {
    for (const doc of history.latest.hooks.filter(({ metadata }) => /-delete/.test(metadata.annotations![HOOK]))) {
      const { name, namespace = history.namespace } = doc.metadata;
      const hook = asHook(doc, !!name && !!(await stack.live(doc, namespace)));
      this.report.add({
        ...hook,
        construct: this.constructs.get(String(history)),
        kind: groupKind(doc),
        namespace,
        name,
        aspect: "hook",
      });
    }
  }

  /** Returns the objects that leave their releases, and whether all that the releases hold is known. */
  private async install(stack: Stack | undefined, input: DiffInput): Promise<{ dropped: Item[]; finished: boolean }> {
    const { report, secrets, clusterWide } = this;
    const { releases } = plannedInventory(input.cluster);
    const jobs: Job[] = [];
    for (const release of input.releases) {
      const declared = releases.find((one) => one.stack === input.stack && one.address === release.address)!;
      const found = release.settings && (await stack?.history(release.settings.planned));
      if (found) secrets.addValuesOf(found);
      jobs.push({ release, declared, history: release.upgrades && found?.wasEverDeployed ? found : undefined });
    }
    const { results, mirror } = await renderAll(input, jobs, stack?.session.client);
    stack?.session.waiter.restart();
    for (const object of mirror.lookedUp) secrets.addObject(object);
    const offered = new Set(mirror.definitions.map(({ metadata }) => metadata.name));
    const context: Context = { stack, report, secrets, offered, clusterWide };

    const diffs: [Job, Rendered, ReleaseDiff][] = [];
    for (const [at, job] of jobs.entries()) {
      const construct = job.declared.path;
      const rendered = await report.unlessRefused({ construct }, async () =>
        Rendered.of(job, results[at], jobs.length === 1),
      );
      const reason = typeof rendered === "string" ? rendered : rendered?.late;
      if (reason) report.add({ action: "unknown", construct, reason });
      if (typeof rendered === "object") diffs.push([job, rendered, new ReleaseDiff(context, job, rendered)]);
    }
    const dropped: Item[] = [];
    const settling: (() => Promise<void>)[] = [];
    await inParallel(diffs, async ([{ declared }, rendered, diff]) => {
      if (!stack) return diff.listAll();
      const result = await report.unlessRefused({ construct: declared.path }, () => diff.compare(stack));
      // Otherwise the gate keeps whatever it may want.
      if (!result || !rendered.isSettled) return;
      dropped.push(...result.dropped);
      settling.push(result.settle);
    });
    if (stack?.record.wantsRepair) await diffRepair(stack, jobs, report, secrets);
    for (const settle of settling) await settle();
    stack?.forgetHistories();
    return { dropped, finished: settling.length === jobs.length };
  }

  private async finish(stack: Stack, objects: Item[], finished: boolean): Promise<void> {
    for (const release of await releasesOf(stack, { afterUninstalls: true })) {
      const action = ACTIONS[release.state].finish;
      if (action === "remove") await release.history!.remove();
      if (action === "report")
        await this.report.unlessRefused({ name: `the release ${release.history}` }, () =>
          Promise.reject(problemOf(release)),
        );
    }
    stack.forgetHistories();
    await prune(stack, objects, { mode: "deploy", finished });
    const listings = await stack.listings();
    for (const item of objects.filter(({ uid }) => this.listedBefore.has(uid) && !this.preview.actionOn(uid)))
      if (listings.of(item).length === 0) this.preview.record("leave", item, "the code still has something in it");
  }
}
