import { crd } from "../../controllers/definitions";
import { findRole } from "../iam";
import { catalogEntry, manifests, parseConfiguration, versionsFor } from "./catalog";
import { found, inUse, invalid, Issue, now } from "./common";
import type { ClusterCore } from "./core";
import type { WorkloadIdentity } from "./workload-identity";

/** Managed add-ons. */
export class Addons {
  constructor(private readonly cluster: ClusterCore & { identity: WorkloadIdentity }) {}

  create(request: any): any {
    const { cluster } = this;
    const { addonName, resolveConflicts, tags = {} } = request;
    if (cluster.addons.has(addonName)) throw inUse("Addon already exists.");
    const addon: any = {
      addonArn: cluster.arnOf("addon", addonName),
      addonVersion: versionsFor(cluster.description.version, cluster.account.settings.addonRelease)[0],
      addonName,
      clusterName: cluster.name,
      tags,
      status: "CREATING",
      health: { issues: [] },
      createdAt: now(),
    };
    this.configure(addon, request);
    cluster.addons.set(addonName, addon);
    cluster.record(`eks addon creating ${addonName}`, addon);
    const create = async () => {
      if (resolveConflicts !== "OVERWRITE" && (await this.workload(addon))) {
        throw new Issue(
          "ConfigurationConflict",
          "Conflicts found when trying to apply. Will not continue due to resolve conflicts mode.",
        );
      }
      await this.install(addon);
      cluster.record(`eks addon active ${addonName}`, addon);
    };
    void cluster.work.start(addon, create, ({ code, message }) => {
      Object.assign(addon, { status: "CREATE_FAILED", health: { issues: [{ code, message }] } });
      cluster.record(`eks addon failed ${addonName}`, `${code}: ${message}`);
    });
    return addon;
  }

  async describe(name: string): Promise<any> {
    await this.cluster.work.settled(this.get(name));
    const addon = this.get(name);
    const issue = addon.status === "ACTIVE" && (await this.obstacle(addon));
    return issue
      ? { ...addon, status: "DEGRADED", health: { issues: [{ code: issue.code, message: issue.message }] } }
      : addon;
  }

  update(name: string, request: any): object {
    const addon = this.get(name);
    this.configure(addon, request);
    return this.cluster.work.update(addon, "AddonUpdate", async () => {
      await this.install(addon);
      this.cluster.record(`eks addon updated ${name}`, addon);
    });
  }

  async delete(name: string, preserve: boolean): Promise<any> {
    const { work, kube, addons } = this.cluster;
    const addon = this.get(name);
    work.cancel(addon);
    await work.settled(addon);
    if (!preserve)
      for (const object of manifests(addon).reverse()) await kube.api.delete(await kube.api.pathOf(object));
    this.associate(addon, []);
    addons.delete(name);
    this.cluster.record(`eks addon deleted ${name}`, { preserve });
    return { ...addon, status: "DELETING" };
  }

  private get(name: string): any {
    return found(this.cluster.addons.get(name), `No addon: ${name} found in cluster: ${this.cluster.name}`);
  }

  private configure(addon: any, request: any): void {
    const { addonVersion = addon.addonVersion, configurationValues = addon.configurationValues } = request;
    // An update that omits the role falls back to the node's.
    const serviceAccountRoleArn = request.serviceAccountRoleArn || undefined;
    if (serviceAccountRoleArn && !findRole(this.cluster.account.state, serviceAccountRoleArn)) {
      throw invalid(`The role ${serviceAccountRoleArn} is not in IAM.`);
    }
    if (parseConfiguration(configurationValues)?.constructor?.name !== "Object") {
      throw invalid("ConfigurationValue provided in request is not supported.");
    }
    const { workload, account = workload } = catalogEntry(addon.addonName);
    const foreign = request.podIdentityAssociations?.find(({ serviceAccount }: any) => serviceAccount !== account);
    // Only this add-on is known to list fewer accounts than it has: kubernetes-sigs/aws-efs-csi-driver#1759.
    if (foreign && addon.addonName === "aws-efs-csi-driver")
      throw invalid(`The add-on's configuration has no service account ${foreign.serviceAccount}.`);
    if (request.podIdentityAssociations) this.associate(addon, request.podIdentityAssociations);
    Object.assign(addon, { addonVersion, configurationValues, serviceAccountRoleArn, modifiedAt: now() });
  }

  private associate(addon: any, wanted: any[]): void {
    const { identity } = this.cluster;
    for (const [id, { ownerArn }] of identity.associations) if (ownerArn === addon.addonArn) identity.delete(id);
    const create = (entry: any) => identity.create({ ...entry, namespace: "kube-system", ownerArn: addon.addonArn });
    addon.podIdentityAssociations = wanted.length > 0 ? wanted.map((entry) => create(entry).associationArn) : undefined;
  }

  private async install(addon: any): Promise<void> {
    const { eniConfig } = parseConfiguration(addon.configurationValues);
    for (const [name, { id: subnet }] of Object.entries<any>(eniConfig?.create ? eniConfig.subnets : {})) {
      const apiVersion = "crd.k8s.amazonaws.com/v1alpha1";
      await this.cluster.define(crd(apiVersion, "ENIConfig", { scope: "Cluster" }));
      await this.cluster.kube.api.apply({ apiVersion, kind: "ENIConfig", metadata: { name }, spec: { subnet } }, "eks");
    }
    for (const object of manifests(addon)) {
      await this.cluster.kube.api.apply(object, "eks").catch((error) => {
        throw /webhook/.test(error.message) ? new Issue("AdmissionRequestDenied", error.message) : error;
      });
    }
    await this.cluster.work.until(addon, async () => {
      const issue = await this.obstacle(addon);
      if (issue && addon.status !== "DEGRADED") {
        addon.status = "DEGRADED";
        this.cluster.record(`eks addon degraded ${addon.addonName}`);
      }
      return issue;
    });
    addon.status = "ACTIVE";
  }

  /** A DaemonSet with no nodes is healthy. A Deployment with none is not. */
  private async obstacle(addon: any): Promise<Issue | undefined> {
    const { kind, workload } = catalogEntry(addon.addonName);
    if (
      kind === "DaemonSet" ||
      this.cluster.kubelet.hasReadyPod({ namespace: "kube-system", labels: { app: workload } })
    ) {
      return undefined;
    }
    return new Issue(
      "InsufficientNumberOfReplicas",
      "The add-on is DEGRADED: it doesn't have the desired number of replicas.",
    );
  }

  private async workload(addon: any): Promise<unknown> {
    const { api } = this.cluster.kube;
    return api.get(await api.pathOf(manifests(addon).at(-1)));
  }
}
