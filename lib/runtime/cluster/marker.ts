import { setTimeout as sleep } from "node:timers/promises";
import { SEAL, SessionInput } from "../../protocol/input";
import { Failure } from "../errors";
import { isWholeDestroy, Run, thisRun } from "../gate/whole-destroy";
import type { KubeClient } from "../kube/client";
import { pathOf } from "../kube/discovery";
import { Metadata } from "../kube/types";
import { log } from "../output";
import type { Waiter } from "../wait";
import { skipWith } from "./skip";

export const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps", namespaced: true };
const PERMIT = "kube-lifecycle/destroy";
const PERMIT_WAIT_MS = 30_000;

/** There is something to delete, but only a part of the stack is being destroyed. */
export class PartialDestroy extends Failure {
  constructor(wanted: string, cluster: string) {
    super(
      `The drain will not delete ${wanted}: only a part of the stack is being destroyed or replaced, as with -target, -replace or taint. Nothing was deleted.`,
      [
        "To go on using the cluster, run a plain deploy (after `terraform untaint`, if this step is tainted).",
        "To take it all down, destroy the whole stack, or -target the cluster's cluster_ready checkpoint.",
        `To remove just this part and drain nothing, set ${skipWith(cluster)}, and deploy before you destroy the rest.`,
      ].join("\n"),
    );
  }
}

/** The ConfigMap that says which cluster this is, and whether all of it is being taken down. */
export class Marker {
  private metadata?: Metadata;
  private whole?: boolean;

  constructor(
    private readonly client: KubeClient,
    private readonly waiter: Waiter,
    private readonly input: SessionInput,
  ) {}

  /** As of the last `verify`. */
  get labels(): Record<string, string> {
    return this.metadata?.labels ?? {};
  }

  private get path(): string {
    return pathOf(CONFIG_MAPS, this.input.marker.namespace, this.input.marker.name);
  }

  /** Throws unless this is the very object that the deploy created. */
  async verify(): Promise<void> {
    const { namespace, name, uid } = this.input.marker;
    const found = await this.waiter
      .retry("the Kubernetes API", () => this.client.get(this.path))
      .catch((error) => {
        if (!(error instanceof Failure)) throw error;
        throw new Failure(
          error.problem,
          `${error.remedy}\nIf the cluster is already gone, set ${skipWith(this.input.cluster)}.`,
        );
      });
    if (!uid || found?.metadata.uid !== uid) {
      const seen = found ? `has the UID ${found.metadata.uid}, not ${uid}` : "is not there";
      throw new Failure(
        `${this.client.host} is not the cluster that this stack was deployed to: the ConfigMap ${namespace}/${name} ${seen}. Nothing was deleted.`,
        [
          "If a kubeconfig context or a DNS name has moved, point it back.",
          "If this is the right cluster and the ConfigMap was deleted or restored from a backup, deploy once, then destroy.",
          `If the cluster is gone for good, set ${skipWith(this.input.cluster)}.`,
        ].join("\n"),
      );
    }
    this.metadata = found.metadata;
  }

  /** Records that this run is a whole destroy, or takes that back. */
  async setPermit(granted: boolean): Promise<void> {
    const annotations = { [PERMIT]: granted ? JSON.stringify(thisRun()) : null };
    await this.waiter.retry("the marker", () => this.client.patch(this.path, { metadata: { annotations } }));
  }

  get hasPermit(): boolean {
    return this.metadata?.annotations?.[PERMIT] !== undefined;
  }

  /** Terraform runs the `permit` step side by side with the first teardown, so it gets a moment to do that. */
  async isWholeDestroy(waitMs: number = PERMIT_WAIT_MS): Promise<boolean> {
    const deadline = performance.now() + Math.min(waitMs, this.waiter.remainingMs / 2);
    const run = thisRun();
    for (let first = true; this.whole === undefined; first = false) {
      const { [PERMIT]: permit, [SEAL]: seal } = this.metadata?.annotations ?? {};
      const sealRemoved = !this.input.ledger && seal === undefined;
      this.whole = isWholeDestroy({ run, sealRemoved, permit: permit ? (JSON.parse(permit) as Run) : undefined });
      if (this.whole !== undefined || performance.now() > deadline) break;
      if (first) log("Waiting to see whether the whole stack is being destroyed");
      await sleep(200);
      await this.verify();
    }
    return this.whole === true;
  }

  /** For a preview. */
  assumeWholeDestroy(): void {
    this.whole = true;
  }

  async requireWholeDestroy(wanted: string): Promise<void> {
    if (!(await this.isWholeDestroy())) throw new PartialDestroy(wanted, this.input.cluster);
  }
}
