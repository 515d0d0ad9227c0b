import { join } from "node:path";
import { operatorFinalizer, type KubeApi, type KubeObject, repositoryRoot, waitFor } from "../../test/sandbox";
import { everything, nameOf, stranded } from "./remains";
import { causeOf, listOf } from "./report";
import type { Site } from "./site";
import { chooseSubject, type Instance, instanceOf, type Subject } from "./subject";

/** For what Kubernetes and the stand-ins do by themselves after a command has ended. */
const SETTLE_MS = 30_000;

/** Takes one chart through its life. Each step throws what went wrong. */
export class Trial {
  readonly steps: [string, () => Promise<void>][] = [
    ["render", () => this.render()],
    ["deploy", () => this.deploy().then(() => this.plantForeign())],
    ["plan", () => this.plan()],
    ["retry", () => this.timeOut()],
    ["upgrade", () => this.upgrade()],
    ["rename", () => this.rename()],
    ["status", () => this.status()],
    ["destroy", () => this.destroy()],
    ["second deploy", () => this.deploy().then(() => this.checkIntact(this.foreign))],
  ];
  subject?: Subject;
  /** What the destroy did about the foreign object. */
  outcome?: string;
  private rendered: KubeObject[] = [];
  private own?: Instance;
  private foreign?: Instance;
  private readonly uids = new Map<Instance, string>();

  constructor(private readonly site: Site) {}

  private get api(): KubeApi {
    return this.site.kube.api;
  }

  /** False for a kind that has no operator, as with a chart of CRDs alone. */
  private get isOperated(): boolean {
    return this.site.operators.operated().some((one) => one.metadata.name === this.subject?.definition.metadata.name);
  }

  private async render(): Promise<void> {
    const { copies } = this.site;
    const { gitVersion } = await this.api.get("/version");
    for (const copy of copies) this.rendered.unshift(...(await copy.render(gitVersion)), ...copy.chart.registers);
    this.subject = await chooseSubject(this.api, this.rendered, copies.at(-1)!.chart.object);
    this.own = this.subject && instanceOf(this.subject, "default", "of-the-stack");
    await this.site.synth(this.own?.object);
  }

  private async deploy(): Promise<void> {
    await this.site.project.deploy();
    for (const { metadata, spec, status } of await this.api.list("/apis/apiregistration.k8s.io/v1/apiservices")) {
      const available = status.conditions?.some((one: KubeObject) => one.type === "Available" && one.status === "True");
      if (spec.service && !available) throw new Error(`It ended before APIService ${metadata.name} was available.`);
    }
    if (this.own) await this.awaitOperator(this.own);
  }

  private async plantForeign(): Promise<void> {
    if (!this.subject) return;
    this.foreign = instanceOf(this.subject, "elsewhere", "somebody-elses");
    await this.api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "elsewhere" } });
    await this.api.create(this.foreign.object);
    await this.awaitOperator(this.foreign);
  }

  private async plan(): Promise<void> {
    const { empty, changes } = await this.site.project.plan();
    if (!empty) throw new Error(`It is not empty: ${listOf(changes.map((one) => `${one.action} ${one.address}`))}.`);
  }

  /** The next step is the retry. A chart with no pod has nothing to wait for. */
  private async timeOut(): Promise<void> {
    const { copies, project, kubelet } = this.site;
    const { namespace } = copies.at(-1)!.chart;
    const pods = await this.api.list(`/api/v1/namespaces/${namespace}/pods`);
    if (pods.length === 0) return;
    const release = kubelet.hold({ namespace });
    for (const { metadata } of pods) await this.api.delete(`/api/v1/namespaces/${namespace}/pods/${metadata.name}`);
    copies.at(-1)!.raiseVersion();
    await this.site.synth(this.own?.object, { timeoutSeconds: 5 });
    const { exitCode } = await project.tryDeploy();
    release();
    if (exitCode === 0) throw new Error("The deploy passed, though no pod was ready.");
  }

  private async rename(): Promise<void> {
    await this.site.synth(this.own?.object, { prefix: "renamed" });
    await this.site.project.deploy();
    await this.checkIntact(this.own);
    await this.checkIntact(this.foreign);
  }

  private async status(): Promise<void> {
    const { exitCode, output } = await this.site.project.tryRun("tsx", [
      join(repositoryRoot, "lib/cli/main.ts"),
      "status",
    ]);
    if (exitCode !== 0) throw new Error(output);
  }

  /** The stack's object changes too, so that it passes the webhooks of the new pods. */
  private async upgrade(): Promise<void> {
    const { copies, project, kube } = this.site;
    for (const copy of copies) copy.raiseVersion();
    const object = this.own?.object;
    await this.site.synth(object && { ...object, metadata: { ...object.metadata, labels: { upgraded: "true" } } });
    await project.deploy();
    const list = ["list", "--all-namespaces", "--deployed", "--output=json", `--kubeconfig=${kube.writeKubeconfig()}`];
    const releases: { name: string; chart: string }[] = JSON.parse((await project.run("helm", list)).stdout);
    for (const { chart, version } of copies) {
      const upgraded = releases.some((one) => one.name === chart.name && one.chart.endsWith(`-${version}`));
      if (!upgraded) throw new Error(`Release ${chart.name} is not at version ${version}.`);
    }
    await this.checkIntact(this.own);
    await this.checkIntact(this.foreign);
  }

  private async destroy(): Promise<void> {
    const { project, operators } = this.site;
    const { foreign, isOperated } = this;
    const result = await project.tryDestroy();
    await this.checkIntact(foreign);
    if (result.exitCode === 0) {
      if (foreign) this.outcome = isOperated ? "kept, without its operator" : "kept";
      await this.checkNothingStranded();
      return this.checkIntact(foreign);
    }

    const cause = causeOf(result);
    if (!foreign || !isOperated) throw new Error(cause);
    const name = nameOf(foreign.object);
    if (!operators.runs(this.subject!.definition.metadata.name)) {
      throw new Error(`It failed with the operator gone, while ${name} holds its finalizer. ${cause}`);
    }
    // A line of progress may name it too, but only the error tells the user why the destroy stopped.
    if (!result.text.slice(result.text.indexOf("Error: ")).includes(foreign.object.metadata.name)) {
      throw new Error(`It failed without naming ${name}. ${cause}`);
    }
    this.outcome = "named, and the destroy stopped";
    await this.api.delete(foreign.path);
    await waitFor(`the operator to finalize ${name}`, async () => !(await this.api.get(foreign.path)), SETTLE_MS);
    this.foreign = undefined;
    await project.destroy();
    await this.checkNothingStranded();
  }

  private async awaitOperator(instance: Instance): Promise<void> {
    const name = nameOf(instance.object);
    const live = await this.api.get(instance.path);
    if (!live || live.metadata.deletionTimestamp) throw new Error(`${name} is ${live ? "terminating" : "missing"}.`);
    this.uids.set(instance, live.metadata.uid);
    if (!this.isOperated) return;
    const finalizer = operatorFinalizer(this.subject!.definition);
    const held = async (): Promise<boolean> =>
      (await this.api.get(instance.path))?.metadata.finalizers?.includes(finalizer);
    await waitFor(`the operator to take on ${name}`, held, SETTLE_MS);
  }

  private async checkIntact(instance?: Instance): Promise<void> {
    if (!instance) return;
    const [live, name] = [await this.api.get(instance.path), nameOf(instance.object)];
    if (live?.metadata.uid !== this.uids.get(instance)) throw new Error(`${name} was deleted.`);
    if (live.metadata.deletionTimestamp) throw new Error(`${name} is terminating.`);
    if (this.isOperated && !live.metadata.finalizers?.includes(operatorFinalizer(this.subject!.definition))) {
      throw new Error(`${name} has lost its operator's finalizer.`);
    }
  }

  private async checkNothingStranded(): Promise<void> {
    const { operators, cloud } = this.site;
    let found: string[] = [];
    const isClean = async (): Promise<boolean> => {
      const live = await everything(this.api);
      const names = live.map(nameOf);
      const abandoned = [...operators.orphans(), ...cloud.loadBalancers].filter((name) => !names.includes(name));
      found = [...stranded(live, this.rendered), ...abandoned.map((name) => `${name} went without being finalized`)];
      return found.length === 0;
    };
    await waitFor("the cluster to be clean", isClean, SETTLE_MS).catch((error) => {
      throw found.length > 0 ? new Error(`It reported success, but ${listOf(found)}.`) : error;
    });
  }
}
