/** The Secrets and ConfigMaps without which a pod does not start. */
import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { keyOf } from "../kube/reconciler";
import { Authors } from "./authors";
import { type Reference, referencesOf } from "./references";

/** A pod that waits is looked at this often. */
const RETRY_MS = 500;

export class Configuration {
  /** Says that something from outside the app has made the object. */
  isGiven?: (reference: Reference) => boolean;
  readonly authors: Authors;
  /** They are not created, because the app may still do that, and a destroy would leave them. */
  private readonly assumed = new Set<string>();
  private readonly lacks = new Map<string, { at: number; lack?: Lack }>();

  constructor(private readonly cluster: KubeCluster) {
    this.authors = new Authors(cluster);
  }

  async lackOf(pod: KubeObject): Promise<Lack | undefined> {
    const last = this.lacks.get(pod.metadata.uid);
    if (last && Date.now() - last.at < RETRY_MS) return last.lack;
    for (const reference of referencesOf(pod)) {
      const message = await this.problemWith(reference, pod);
      if (!message) continue;
      const lack = { reason: reference.isMounted ? "ContainerCreating" : "CreateContainerConfigError", message };
      this.lacks.set(pod.metadata.uid, { at: Date.now(), lack });
      return lack;
    }
    return undefined;
  }

  /** In the kubelet's words. */
  private async problemWith(reference: Reference, pod: KubeObject): Promise<string | undefined> {
    const { kind, namespace, name, keys } = reference;
    const id = `${kind} ${namespace}/${name}`;
    // Every namespace has this one, from a controller that the sandbox does without.
    if (name === "kube-root-ca.crt" && kind === "ConfigMap") return undefined;
    const object = await this.cluster.api.get(`/api/v1/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`);
    const present = Object.keys({ ...object?.data, ...object?.binaryData });
    const absent = keys.find((key) => !present.includes(key));
    // One with no data is there for something else to fill.
    if (object && (!absent || present.length === 0)) return undefined;
    if (this.assumed.has(id)) return undefined;
    const author = await this.authors.of(reference, pod);
    if (author) this.cluster.timeline.record(`assumed ${id}`, author);
    else if (object) return `couldn't find key ${absent} in ${kind} ${keyOf(object)}`;
    else if (!this.isGiven?.(reference)) return `${kind.toLowerCase()} "${name}" not found`;
    this.assumed.add(id);
    return undefined;
  }
}

interface Lack {
  readonly reason: string;
  readonly message: string;
}
