import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { DrainStep, HelmChart, ICluster, IWorkloadIdentity } from "../..";
import { fail, isKnown, requireKnown } from "../../util/errors";
import { ChartSource, identityValues } from "../support/chart";
import { checkObjectName, configure } from "../support/config";
import { ChartOptions } from "../support/options";
import { webhookPort } from "../support/platform";
import { valueAt } from "../support/values";
import { grantAccess } from "./access";
import { SecretStore } from "./store";

const IMAGE = "ghcr.io/external-secrets/external-secrets";
const CHART = {
  repository: "https://charts.external-secrets.io",
  chart: "external-secrets",
  version: "2.9.0",
  namespace: "external-secrets",
  images: {
    repositories: {
      "image.repository": IMAGE,
      "webhook.image.repository": IMAGE,
      "certController.image.repository": IMAGE,
    },
    pullSecrets: ["imagePullSecrets", "webhook.imagePullSecrets", "certController.imagePullSecrets"],
  },
  nodeSelectors: ["global.nodeSelector"],
};
const apiGroup = "external-secrets.io";

export interface ExternalSecretsProps extends ChartOptions {
  /** The cluster to install it on. */
  readonly cluster: ICluster;
  /**
   * What it may read in the cluster's own cloud. Each becomes a ClusterSecretStore in `config`.
   * @default - it gets no cloud permissions
   */
  readonly stores?: SecretStore[];
}

/** The External Secrets Operator, on any cluster. It copies secrets from the cloud into Kubernetes Secrets. */
export class ExternalSecrets extends Construct {
  /** Its Helm chart. */
  public readonly chart: HelmChart;
  /** The chart's release, for overrides. */
  public readonly resource: Release;
  /** Only with `stores`. */
  public readonly identity?: IWorkloadIdentity;

  public constructor(scope: Construct, id: string, props: ExternalSecretsProps) {
    super(scope, id);
    const { cluster } = props;
    const source = new ChartSource(this, props, CHART);
    const { values } = source;
    requireKnown(this, "stores", props.stores);
    const stores = (props.stores ?? []).map(({ _source }) => _source);
    stores.forEach(({ name, namespaces, waitUntilReady }, index) => {
      checkObjectName(this, name);
      requireKnown(this, `The waitUntilReady of ${name}`, waitUntilReady);
      if (stores.findIndex((other) => other.name === name) < index) {
        fail(this, `Two stores are named ${name}.`, "Give each a name of its own.");
      }
      if (isKnown(namespaces) && namespaces.length === 0) {
        fail(this, `The namespaces of ${name} are an empty list.`, "Name some, or leave it out to allow all.");
      }
    });
    const account = source.account("serviceAccount.name", CHART.chart);
    const { identity, providers } = grantAccess(this, cluster, account, stores);

    this.chart = source.install({
      identity,
      values: { ...identityValues(identity), ...webhookPort(cluster, values, "webhook.port") },
      controller: {
        provides: ["external-secrets"],
        conflicts: ["external-secrets"],
        after: ["dns"],
        needs: valueAt(values, "webhook.certManager.enabled") === true ? ["cert-manager"] : [],
        webhooks:
          valueAt(values, "webhook.create") === false ? [] : ["secretstore-validate", "externalsecret-validate"],
        // Their Secrets stay, as other controllers may need them to clean up. PushSecrets have no rule, because deleting
        // one can delete the secret in the cloud.
        drains: ["ClusterExternalSecret", "ExternalSecret"].map((kind) => ({
          step: DrainStep.VOLUMES,
          apiGroup,
          kind,
          orphanDependents: true,
        })),
      },
    });
    this.resource = this.chart.resource;
    this.identity = identity;

    const host = source.host(this.chart);
    stores.forEach(({ name, namespaces, waitUntilReady = true }, index) => {
      const spec = { provider: providers[index], conditions: namespaces && [{ namespaces }] };
      const store = { apiVersion: `${apiGroup}/v1`, kind: "ClusterSecretStore", metadata: { name }, spec };
      configure(this, `store-${name}`, host, [store], waitUntilReady);
    });
  }
}
