import { setTimeout as sleep } from "node:timers/promises";
import type { MarkerInput, SealAnnotation } from "../../protocol/input";
import { Failure } from "../errors";
import type { KubeClient } from "../kube/client";
import { pathOf } from "../kube/discovery";
import { log } from "../output";
import type { Waiter } from "../wait";
import { skipWith } from "./skip";

const SEAL: SealAnnotation = "kube-lifecycle/standing";
const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps", namespaced: true };
const SEAL_WAIT_MS = 30_000;

/** There is something to delete, but only a part of the stack is being destroyed. */
export class Sealed extends Failure {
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
  private sealed = true;

  constructor(
    private readonly client: KubeClient,
    private readonly waiter: Waiter,
    private readonly marker: MarkerInput,
    private readonly cluster: string,
  ) {}

  /** As of the last `verify`. */
  get isSealed(): boolean {
    return this.sealed;
  }

  /** Throws unless this is the very object that the deploy created. */
  async verify(): Promise<void> {
    const { namespace, name, uid } = this.marker;
    const found = await this.waiter
      .retry("the Kubernetes API", () => this.client.get(pathOf(CONFIG_MAPS, namespace, name)))
      .catch((error) => {
        if (!(error instanceof Failure)) throw error;
        throw new Failure(
          error.problem,
          `${error.remedy}\nIf the cluster is already gone, set ${skipWith(this.cluster)}.`,
        );
      });
    if (!uid || found?.metadata.uid !== uid) {
      const seen = found ? `has the UID ${found.metadata.uid}, not ${uid}` : "is not there";
      throw new Failure(
        `${this.client.host} is not the cluster that this stack was deployed to: the ConfigMap ${namespace}/${name} ${seen}. Nothing was deleted.`,
        [
          "If a kubeconfig context or a DNS name has moved, point it back.",
          "If this is the right cluster and the ConfigMap was deleted or restored from a backup, deploy once, then destroy.",
          `If the cluster is gone for good, set ${skipWith(this.cluster)}.`,
        ].join("\n"),
      );
    }
    this.sealed = found.metadata.annotations?.[SEAL] !== undefined;
  }

  /** Terraform removes the seal side by side with the first teardown, so it gets a moment to do that. */
  async requireUnsealed(wanted: string): Promise<void> {
    if (!this.sealed) return;
    const deadline = performance.now() + Math.min(SEAL_WAIT_MS, this.waiter.remainingMs / 2);
    for (let first = true; ; first = false) {
      await this.verify();
      if (!this.sealed) return;
      if (performance.now() > deadline) throw new Sealed(wanted, this.cluster);
      if (first) log("Waiting to see whether the whole stack is being destroyed");
      await sleep(200);
    }
  }
}
