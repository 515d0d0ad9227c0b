/** Deploys random edits, cuts some deploys off, and checks after each that nothing is lost. */
import { FinalizerController, type KubeObject, type RunOptions, type RunResult, seededRandom } from "../../sandbox";
import { type Deployment, Site } from "../../e2e/edits/site";
import { claim, configMap, namespace, object } from "../../e2e/teardown/objects";
import { Model, OPERATOR_GROUP } from "./model";

export const FAULTS = ["Ctrl-C", "kill", "outage"] as const;

export interface WalkOptions {
  readonly edits: number;
  /** The share of deploys that are cut off. */
  readonly faults: number;
}

export interface Walked {
  readonly deploys: number;
  /** Deploys that a fault made fail, and that the same command then completed. */
  readonly recovered: number;
  /** Those that also needed the one manual step in docs/troubleshooting.md, for a create that was cut off. */
  readonly cured: number;
  readonly steps: string[];
  /** The first thing that went wrong. */
  readonly problem?: string;
}

export async function walk(seed: number, options: WalkOptions): Promise<Walked> {
  const site = await Site.start();
  const walker = new Walker(site, await site.app(), seed);
  const problem = await walker.run(options).then(
    () => undefined,
    (error) => error.message,
  );
  await site.kube.stop();
  const { deploys, recovered, cured, steps } = walker;
  return { deploys, recovered, cured, steps, problem };
}

class Walker {
  deploys = 0;
  recovered = 0;
  cured = 0;
  readonly steps: string[] = [];
  private readonly random: () => number;
  private readonly model: Model;
  /** The UID that each item must keep: while it is declared, and for good if it is a claim. */
  private readonly uids = new Map<string, string>();
  private readonly foreign: { object: () => KubeObject; uid: string }[] = [];

  constructor(
    private readonly site: Site,
    private readonly app: Deployment,
    seed: number,
  ) {
    this.random = seededRandom(seed);
    this.model = new Model(this.random, seed % 2 === 0);
  }

  async run({ edits, faults }: WalkOptions): Promise<void> {
    const { site, app, model } = this;
    const operator = await FinalizerController.start(site.kube, {
      path: `/apis/${OPERATOR_GROUP}/v1/widgets`,
      finalizer: `${OPERATOR_GROUP}/cleanup`,
      runsIn: { namespace: "default", labels: { app: "operator" } },
    });
    await site.plant(namespace("ops"));
    for (let step = 0; step <= edits; step++) {
      this.steps.push(step === 0 ? "first deploy" : model.edit((item) => this.uids.has(item)));
      for (const item of this.uids.keys()) if (!model.items.includes(item) && !isClaim(item)) this.uids.delete(item);
      await app.write(model.write(app));
      const failed = step > 0 && this.random() < faults && (await this.cutOff());
      // Now and then the code is edited again before anybody repeats the deploy.
      if (failed && step < edits && this.random() < 0.15) continue;
      let deploy = await app.project.tryDeploy();
      if (deploy.text.includes("Unexpected Identity Change")) deploy = await this.cure();
      else if (failed && deploy.exitCode === 0) this.recovered++;
      await this.succeed("deploy", deploy);
      await this.check(true);
      await this.plantForeign();
    }

    const { empty, changes } = await app.project.plan();
    if (!empty) throw new Error(`The last plan is not empty: ${JSON.stringify(changes)}`);
    const declared = model.items;
    await this.succeed("destroy", await app.project.tryDestroy());
    for (const item of declared) this.uids.delete(item);
    model.holders = [];
    await this.check(false);
    await site.expectGone(
      ...declared.filter((item) => /^(claim|thing|service)/.test(item)).map((item) => model.objectOf(item)),
    );
    if (operator.orphans().length > 0) throw new Error(`Never finalized: ${operator.orphans()}`);
  }

  private async cure(): Promise<RunResult> {
    this.cured++;
    await this.site.kube.api.delete("/api/v1/namespaces/kube-system/configmaps?labelSelector=kube-lifecycle/ticket");
    return this.app.project.tryDeploy();
  }

  private async succeed(what: string, { exitCode, output }: RunResult): Promise<void> {
    if (what === "deploy") this.deploys++;
    // A loss says more than the error that follows from it.
    if (exitCode !== 0 && what === "deploy") await this.check(false);
    if (exitCode !== 0) throw new Error(`The ${what} failed:\n${output.slice(-3000)}`);
  }

  /** Returns whether the deploy failed. */
  private async cutOff(): Promise<boolean> {
    const fault = FAULTS[Math.floor(this.random() * FAULTS.length)];
    const [stop, door] = [new AbortController(), this.site.kube.door];
    let lines = 1 + Math.floor(this.random() * 6);
    const delay = this.random() * 900;
    let striking: Promise<unknown> | undefined;
    const onLine = (line: string) => {
      if (!/: (Creating|Modifying|Destroying)\.\.\./.test(line) || --lines !== 0) return;
      this.steps.push(`  ${fault} ${Math.round(delay)} ms after ${line}`);
      // The moment is part of the fault, and nothing is waited for.
      striking = new Promise((resolve) => setTimeout(resolve, delay))
        .then(() => (fault === "outage" ? door.close() : undefined))
        .then(() => stop.abort());
    };
    // The program would sit out an outage, so its user gives up too.
    const options: RunOptions = { onLine, [fault === "kill" ? "kill" : "signal"]: stop.signal };
    const { exitCode } = await this.app.project.tryDeploy(options);
    await striking;
    if (striking && fault === "outage") await door.open();
    this.deploys++;
    await this.check(false);
    return exitCode !== 0;
  }

  private async check(deployed: boolean): Promise<void> {
    const { site, model } = this;
    for (const { object, uid } of this.foreign) {
      if ((await this.uidOf(object())) !== uid)
        throw new Error(`Lost: the foreign ${object().kind} ${object().metadata.name}`);
    }
    for (const item of new Set([...this.uids.keys(), ...(deployed ? model.items : [])])) {
      const uid = await this.uidOf(model.objectOf(item));
      if (!uid || uid !== (this.uids.get(item) ?? uid)) throw new Error(`Lost: ${item}`);
      this.uids.set(item, uid);
    }
    const left = ["service", "thing-a"].filter((item) => deployed && !model.items.includes(item));
    await site.expectGone(...left.map((item) => model.objectOf(item)));
  }

  /** In whichever version is served, as a deploy may have stopped on either side of a change. */
  private async uidOf(one: KubeObject): Promise<string | undefined> {
    const [group, version] = one.apiVersion.split("/");
    const served = version && (await this.site.kube.api.get(`/apis/${group}`))?.preferredVersion.groupVersion;
    return (await this.site.live({ ...one, apiVersion: served || one.apiVersion }))?.metadata.uid;
  }

  private async plantForeign(): Promise<void> {
    const containers = this.model.items.filter((item) => /^(space|crd)-/.test(item));
    if (containers.length === 0 || this.random() > 0.4) return;
    const container = containers[Math.floor(this.random() * containers.length)];
    const name = `foreign-${this.foreign.length}`;
    const inSpace = this.random() < 0.5 ? claim(`${container}/${name}`) : configMap(`${container}/${name}`);
    const ofKind = () =>
      object(this.model.objectOf(container.replace("crd", "thing")).apiVersion, "Thing", `default/${name}`);
    const make = container.startsWith("space") ? () => inSpace : ofKind;
    this.foreign.push({ object: make, uid: (await this.site.plant(make())).metadata.uid });
    this.steps.push(`  planted ${name} in ${container}`);
  }
}

function isClaim(item: string): boolean {
  return item.startsWith("claim");
}
