import { crd } from "../controllers/definitions";
import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, keyOf, reconcile } from "../kube/reconciler";

const API_VERSION = "networking.gke.io/v1beta1";
const KIND = "ServiceNetworkEndpointGroup";
/** GKE collects unwanted groups every two minutes. This only has to outlast a destroy that does not wait. */
const COLLECT_MS = 6000;

/**
 * GKE's endpoint group controller. A Service has a group while an Ingress leads to it, or while its annotation asks
 * for one. Neither holds a finalizer for the group, which goes some time after it was last wanted.
 */
export class EndpointGroups {
  static async start(kube: KubeCluster, works: () => boolean): Promise<EndpointGroups> {
    const definition = await kube.api.create(crd(API_VERSION, KIND));
    const established = ({ status }: KubeObject) => status.conditions?.some(({ type }: any) => type === "Established");
    await kube.api.waitFor(await kube.api.pathOf(definition), established);
    return new EndpointGroups(kube, works);
  }

  /** When each group was last wanted, by its Service. */
  private readonly groups = new Map<string, number>();
  private readonly services: Cache;
  private readonly ingresses: Cache;
  private readonly records: Cache;

  private constructor(
    private readonly kube: KubeCluster,
    works: () => boolean,
  ) {
    this.services = Cache.of(kube, "/api/v1/services");
    this.ingresses = Cache.of(kube, "/apis/networking.k8s.io/v1/ingresses");
    this.records = Cache.of(kube, `/apis/${API_VERSION}/servicenetworkendpointgroups`);
    reconcile(kube, this.services, (service) => works() && this.provide(service));
    reconcile(kube, this.records, (record) => works() && this.collect(record));
  }

  get names(): string[] {
    return [...this.groups.keys()].map((key) => `EndpointGroup ${key}`).sort();
  }

  private async provide(service: KubeObject): Promise<void> {
    if (!this.isWanted(service) || this.groups.has(keyOf(service))) return;
    const { name, namespace } = service.metadata;
    const metadata = { name, namespace, finalizers: ["networking.gke.io/neg-finalizer"] };
    await this.kube.api.create({ apiVersion: API_VERSION, kind: KIND, metadata });
    this.groups.set(keyOf(service), Date.now());
    this.kube.timeline.record(`provisioned EndpointGroup ${keyOf(service)}`);
  }

  private async collect(record: KubeObject): Promise<void> {
    const key = keyOf(record);
    if (!this.groups.has(key)) return;
    if (this.isWanted(this.services.get(key))) this.groups.set(key, Date.now());
    if (Date.now() - this.groups.get(key)! < COLLECT_MS) return;
    this.groups.delete(key);
    this.kube.timeline.record(`finalized EndpointGroup ${key}`);
    await this.kube.api.patch(this.records.pathOf(record), { metadata: { finalizers: null } });
    await this.kube.api.delete(this.records.pathOf(record));
  }

  private isWanted(service?: KubeObject): boolean {
    if (!service) return false;
    const { name, namespace, annotations } = service.metadata;
    const leadsHere = ({ metadata, spec }: KubeObject) =>
      metadata.namespace === namespace && spec.defaultBackend?.service.name === name;
    const { exposed_ports: standalone } = JSON.parse(annotations?.["cloud.google.com/neg"] ?? "{}");
    return !!standalone || this.ingresses.all().some(leadsHere);
  }
}
