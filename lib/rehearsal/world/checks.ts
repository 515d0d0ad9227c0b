/** What a probe is about to wait for tells what the user's cluster has, and the sandbox lacks. */
import type { CheckInput } from "../../protocol/input";
import { crd } from "../sandbox/controllers/definitions";
import type { KubeObject } from "../sandbox/kube/api";
import { Cache, DEFINITIONS, reconcile } from "../sandbox/kube/reconciler";
import { describe } from "./objects";
import type { Site } from "./site";

type ObjectCheck = Extract<CheckInput, { type: "object" }>;

export async function playAlong(site: Site, checks: CheckInput[], note: (text: string) => void): Promise<void> {
  for (const check of checks) {
    if (check.type === "nodes" && site.standalone) await addNodes(site, check.labels ?? {}, Number(check.minimum));
    if (check.type === "object") await reportOn(site, check, note);
  }
}

async function addNodes({ kubelet }: Site, labels: Record<string, string>, minimum: number): Promise<void> {
  const fits = ({ metadata }: KubeObject) =>
    Object.entries(labels).every(([key, value]) => metadata.labels[key] === value);
  while (kubelet.nodes().filter(fits).length < minimum)
    await kubelet.addNode(`node-${kubelet.nodes().length + 1}`, { labels });
}

/** A custom object gets the status that is waited for, while its operator runs. Kubernetes's own kinds are left alone. */
async function reportOn(site: Site, check: ObjectCheck, note: (text: string) => void): Promise<void> {
  const { api } = site.kube;
  const { apiVersion, kind, name, namespace } = check;
  const [group] = apiVersion.split("/");
  if (!group.includes(".")) return;
  let definition = (await api.list(DEFINITIONS)).find(({ spec }) => spec.group === group && spec.names.kind === kind);
  const object = { apiVersion, kind, metadata: { name, namespace: namespace ?? undefined } };
  if (!definition) {
    if (!site.existing || (await api.get(`/apis/${group}`))) return;
    definition = await api.apply(crd(apiVersion, kind, { scope: namespace ? "Namespaced" : "Cluster" }));
    await api.apply(object);
    note(`Made up ${describe(object)}, which a check waits for.`);
  }
  const isOperated = () => site.operators.operated().some(({ metadata }) => metadata.uid === definition.metadata.uid);
  const hasSubresource = definition.spec.versions.some((version: any) => version.subresources?.status);
  const cache = Cache.of(site.kube, `/apis/${apiVersion}/${definition.spec.names.plural}`);
  const done = new Set<string>();
  reconcile(site.kube, cache, async (found) => {
    const { uid, generation } = found.metadata;
    const isMeant =
      found.metadata.name === name && (!namespace || (found.metadata.namespace ?? namespace) === namespace);
    if (
      !isMeant ||
      done.has(`${uid} ${generation}`) ||
      (isOperated() && !site.operators.runs(definition.metadata.name))
    )
      return;
    const status = statusFor(check, found);
    if (status) await cache.patch(found, { status }, hasSubresource ? "/status" : "");
    done.add(`${uid} ${generation}`);
  });
}

function statusFor({ condition, status, field }: ObjectCheck, object: KubeObject): object | undefined {
  if (field?.[0] === "status") {
    return field.slice(1).reduceRight<any>((value, key) => (/^\d+$/.test(key) ? [value] : { [key]: value }), "made-up");
  }
  if (!condition) return undefined;
  const others = (object.status?.conditions ?? []).filter(({ type }: any) => type !== condition);
  const lastTransitionTime = new Date().toISOString().replace(/\.\d+/, "");
  const observedGeneration = object.metadata.generation;
  const own = {
    type: condition,
    status: status ?? "True",
    reason: "Rehearsed",
    message: "",
    lastTransitionTime,
    observedGeneration,
  };
  return { conditions: [...others, own] };
}
