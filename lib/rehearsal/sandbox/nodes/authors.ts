/** No container runs, so whether something in the cluster would write a Secret or a ConfigMap is judged from outside. */
import { collectionOf, servedVersion } from "../controllers/operator/kind";
import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { Cache, DEFINITIONS, keyOf } from "../kube/reconciler";
import { endsByItself, familyOf, stateOf } from "./pods";
import type { Reference } from "./references";

/** They bring objects from a repository, which the sandbox does not read. */
const DELIVERS = /^(argoproj\.io\/Application(Set)?|\w+\.toolkit\.fluxcd\.io\/(Kustomization|HelmRelease))$/;
/** Kinds that commonly bear an app's name, and from which no Secret is made. */
const BYSTANDERS =
  /(Monitor|Rule|Policy|Route|Service|Gateway|Binding|Autoscaler|ScaledObject|Middleware|NodePool|Class)$/;
/** The annotations of the tools that copy an object to other namespaces. */
const COPIED = /reflector|replicat|kubed|\/sync$/;
/** How long one reading of all custom objects serves. */
const FRESH_MS = 2000;

const mentions = (value: unknown, name: string) =>
  new RegExp(`(?<![\\w.-])${name.replaceAll(".", "\\.")}(?![\\w.-])`).test(
    JSON.stringify(value).replaceAll("\\n", " "),
  );

export class Authors {
  /** Jobs that have run, with what they could create. A hook's roles go as soon as it ends. */
  private readonly jobs: { pod: KubeObject; rights: Set<string> }[] = [];
  private custom?: { at: number; objects: Promise<KubeObject[]> };

  constructor(private readonly cluster: KubeCluster) {}

  /** Call it before a pod first runs. */
  async witness(pod: KubeObject): Promise<void> {
    if (!endsByItself(pod)) return;
    const rights = new Set<string>();
    for (const kind of ["Secret", "ConfigMap"]) {
      for (const namespace of [pod.metadata.namespace, ""]) {
        if (!(await this.mayCreate(pod, kind, namespace))) break;
        rights.add(`${kind} ${namespace}`);
      }
    }
    if (rights.size > 0) this.jobs.push({ pod, rights });
  }

  /** `Kind namespace/name` of what would write the object that this pod needs. */
  async of(reference: Reference, user: KubeObject): Promise<string | undefined> {
    const pod = await this.podBehind(reference, user);
    if (pod) return `Pod ${familyOf(pod)}`;
    const object = await this.objectBehind(reference);
    return object && `${object.kind} ${keyOf(object)}`;
  }

  /** One that has run and may create it. From another namespace, it must also have something to do with the name. */
  private async podBehind({ kind, namespace, name, isMounted }: Reference, user: KubeObject): Promise<KubeObject> {
    const isNear = ({ metadata, spec }: KubeObject) =>
      metadata.namespace === namespace ||
      metadata.name.startsWith(name.split(/[-.]/)[0]) ||
      mentions(spec.containers, name);
    const job = this.jobs.find(
      ({ pod, rights }) => isNear(pod) && (rights.has(`${kind} ${namespace}`) || rights.has(`${kind} `)),
    );
    if (job) return job.pod;
    const running = Cache.of(this.cluster, "/api/v1/pods").all().filter(stateOf).filter(isNear);
    const accounts = new Map(running.map((pod) => [accountOf(pod), pod]));
    if (!isMounted && user.spec.initContainers) accounts.set(accountOf(user), user);
    for (const pod of accounts.values()) if (await this.mayCreate(pod, kind, namespace)) return pod;
    return undefined;
  }

  /** One that asks an operator for it: by its name, as a Certificate does, or by its own, as an ExternalSecret does. */
  private async objectBehind({ kind, namespace, name }: Reference): Promise<KubeObject> {
    const { api } = this.cluster;
    const isAnnotated = ({ metadata }: KubeObject, pattern: RegExp) =>
      Object.keys(metadata.annotations ?? {}).some((key) => pattern.test(key));
    const asks = ({ apiVersion, kind: own, metadata, spec = {} }: KubeObject) => {
      const isNamesake = `-${name}-`.includes(`-${metadata.name}-`) && !BYSTANDERS.test(own);
      const isHere = (metadata.namespace ?? namespace) === namespace;
      // Elsewhere, it can only be the source of a copy.
      const names = mentions(spec, name) && (isHere || COPIED.test(JSON.stringify(spec)) || mentions(spec, namespace));
      return DELIVERS.test(`${apiVersion.split("/")[0]}/${own}`) || (isHere && isNamesake) || names;
    };
    const list = async (path: string, own: string) => (await api.list(path)).map((one) => ({ ...one, kind: own }));
    const twins = await list(`/api/v1/${kind.toLowerCase()}s?fieldSelector=metadata.name=${name}`, kind);
    const ingresses = await list(`/apis/networking.k8s.io/v1/namespaces/${namespace}/ingresses`, "Ingress");
    const services = await list(`/api/v1/namespaces/${namespace}/services`, "Service");
    return (
      twins.find((one) => one.metadata.namespace !== namespace && isAnnotated(one, COPIED)) ??
      ingresses.find(
        (one) => isAnnotated(one, /^cert-manager\.io\/|tls-acme$/) && mentions(one.spec.tls ?? [], name),
      ) ??
      // OpenShift writes a Service's certificate.
      services.find(
        (one) => isAnnotated(one, /serving-cert-secret-name$/) && mentions(one.metadata.annotations, name),
      ) ??
      (await this.customObjects()).find(asks)
    );
  }

  private customObjects(): Promise<KubeObject[]> {
    if (this.custom && Date.now() - this.custom.at < FRESH_MS) return this.custom.objects;
    const read = async () => {
      const objects: KubeObject[] = [];
      for (const definition of Cache.of(this.cluster, DEFINITIONS).all().filter(servedVersion)) {
        // A conversion webhook may have no pod yet.
        objects.push(...(await this.cluster.api.list(collectionOf(definition)).catch(() => [])));
      }
      this.custom!.at = Date.now();
      return objects;
    };
    this.custom = { at: Infinity, objects: Promise.resolve().then(read) };
    return this.custom.objects;
  }

  /** With no namespace, in all. */
  private async mayCreate(pod: KubeObject, kind: string, namespace: string): Promise<boolean> {
    const resourceAttributes = { verb: "create", resource: `${kind.toLowerCase()}s`, namespace };
    const spec = { user: accountOf(pod), resourceAttributes };
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    return (await this.cluster.api.request("POST", path, { spec })).status.allowed;
  }
}

function accountOf({ metadata, spec }: KubeObject): string {
  return `system:serviceaccount:${metadata.namespace}:${spec.serviceAccountName}`;
}
