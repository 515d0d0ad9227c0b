import type { Owner } from "../cluster/item";
import type { KubeClient } from "../kube/client";
import { pathOf } from "../kube/discovery";
import type { Condition, KubeObject } from "../kube/types";
import { log } from "../output";
import { lastWarning } from "../probe/pods";
import type { Pending } from "../wait";
import { isBeyondRoom, unscheduled } from "./evicted";
import { controllerOf, type Pod } from "./node";

const STATEFUL_SET = "apps/v1 StatefulSet";
/** These always make a pod anew. Any other controller, a Job included, may decide not to. */
const KEEP_THEIR_COUNT = ["apps/v1 ReplicaSet", STATEFUL_SET, "v1 ReplicationController"];
const JOB = "batch/v1 Job";
const JOB_IS_OVER = ["Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Suspended"];
const UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed";
const REMEDY =
  "No more pods are evicted while those that have gone are not made anew. Look for a quota or a webhook that " +
  "refuses them, and for a pod of the same StatefulSet that is not ready.";

type Workload = KubeObject<
  { replicas?: number; parallelism?: number; completions?: number },
  { succeeded?: number; conditions?: Condition[] }
>;

interface Debt {
  readonly owner: Owner;
  readonly namespace: string;
  /** How many pods it had before the eviction. */
  readonly had: number;
  /** Since when it could have made them. */
  since?: number;
}

/** The pods that controllers have yet to make in place of evicted ones. Until then nothing shows whether they fit. */
export class Owed {
  private readonly debts = new Map<string, Debt>();

  /** `patienceMs` is how long a controller gets that may never make them. */
  constructor(
    private readonly client: KubeClient,
    private readonly patienceMs: number,
  ) {}

  /** Before the pods are evicted. */
  async add(pods: Pod[]): Promise<void> {
    const podsOf = this.census();
    for (const { metadata } of pods) {
      const owner = metadata.ownerReferences?.find(({ controller }) => controller);
      if (!owner || this.debts.has(owner.uid)) continue;
      const debt = { owner, namespace: metadata.namespace! };
      this.debts.set(owner.uid, { ...debt, had: (await podsOf(debt)).filter(stays).length });
    }
  }

  async pending(): Promise<Pending[]> {
    const podsOf = this.census();
    const pending: Pending[] = [];
    for (const [uid, debt] of this.debts) {
      const { owner, namespace, had } = debt;
      const pods = await podsOf(debt);
      const has = pods.filter(stays).length;
      const wanted = has < had ? Math.min(had, await this.wantedBy(debt)) : had;
      const name = `${owner.kind} ${namespace}/${owner.name}`;
      // Many make a pod only once the old one has gone.
      debt.since = has < pods.length ? undefined : (debt.since ?? performance.now());
      if (has >= wanted) this.debts.delete(uid);
      else if (await this.isGivenUp(debt)) {
        log(`${name} has not made its pods anew, and is not waited for`);
        this.debts.delete(uid);
      } else {
        const warnings = await lastWarning(this.client, { ...owner, namespace });
        const what = [`${name} to make its pods anew: it has ${has} of ${wanted}`, ...warnings].join(". ");
        pending.push({ what, remedy: REMEDY });
      }
    }
    return pending;
  }

  private async isGivenUp({ owner, since = Infinity }: Debt): Promise<boolean> {
    if (performance.now() - since < this.patienceMs) return false;
    if (typeOf(owner) !== STATEFUL_SET) return !KEEP_THEIR_COUNT.includes(typeOf(owner));
    // It makes its pods in order, and an earlier one may be placed only once the old nodes have gone. Behind one that
    // runs and is not ready the wait goes on, as each further eviction would take a replica for good.
    return (await unscheduled(this.client)).some((pod) => controllerOf(pod) === owner.uid && isBeyondRoom(pod));
  }

  /** It may have been scaled down, have ended or have gone meanwhile. */
  private async wantedBy({ owner, namespace }: Debt): Promise<number> {
    if (![...KEEP_THEIR_COUNT, JOB].includes(typeOf(owner))) return Infinity;
    const resource = { apiVersion: owner.apiVersion, plural: `${owner.kind.toLowerCase()}s`, namespaced: true };
    const found = await this.client.get<Workload>(pathOf(resource, namespace, owner.name));
    if (found?.metadata.uid !== owner.uid || !stays(found)) return 0;
    const {
      spec: { replicas = 1, parallelism = 1, completions } = {},
      status: { succeeded = 0, conditions = [] } = {},
    } = found;
    if (typeOf(owner) !== JOB) return replicas;
    if (conditions.some(({ type, status }) => JOB_IS_OVER.includes(type) && status === "True")) return 0;
    // Without `completions`, the first success ends it.
    return Math.min(parallelism, completions === undefined ? (succeeded > 0 ? 0 : Infinity) : completions - succeeded);
  }

  /** Gives a controller's pods, from one list for each namespace. */
  private census(): (debt: Pick<Debt, "owner" | "namespace">) => Promise<Pod[]> {
    const lists = new Map<string, Pod[]>();
    return async ({ owner, namespace }) => {
      const options = { fieldSelector: UNFINISHED, metadataOnly: true };
      const pods =
        lists.get(namespace) ?? (await this.client.list<Pod>(`/api/v1/namespaces/${namespace}/pods`, options));
      lists.set(namespace, pods);
      return pods.filter((pod) => controllerOf(pod) === owner.uid);
    };
  }
}

function stays({ metadata }: KubeObject): boolean {
  return !metadata.deletionTimestamp;
}

function typeOf({ apiVersion, kind }: Owner): string {
  return `${apiVersion} ${kind}`;
}
