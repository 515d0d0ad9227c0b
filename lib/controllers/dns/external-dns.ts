import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { requireBeforePlan } from "../../terraform/conditions";
import { HelmChart, ICluster, IWorkloadIdentity } from "../..";
import { hcl } from "../../terraform/text";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../../util/errors";
import { hasToken } from "../../util/tokens";
import type { GatewayApiOptions } from "../gateway-api/controller";
import { ChartSource, identityValues } from "../support/chart";
import { ChartOptions } from "../support/options";
import { isAks, isEks, isGke } from "../support/platform";
import { nameAt, valueAt } from "../support/values";
import { dnsProvider } from "./provider";
import { checkZones, DnsZone } from "./zone";

const CHART = {
  repository: "https://kubernetes-sigs.github.io/external-dns/",
  chart: "external-dns",
  version: "1.21.1",
  namespace: "external-dns",
  images: {
    repositories: {
      "image.repository": "registry.k8s.io/external-dns/external-dns",
    },
    pullSecrets: ["imagePullSecrets"],
  },
  nodeSelectors: ["nodeSelector"],
};
/** For the last run to reach the DNS provider. */
const RUN_SECONDS = 10;

export interface ExternalDnsProps extends ChartOptions, GatewayApiOptions {
  /** The cluster to install it on. */
  readonly cluster: ICluster;
  /**
   * The zones that it manages, in the cluster's own cloud.
   * @default - it gets no cloud permissions, and `values.provider` must name the DNS provider
   */
  readonly dnsZones?: DnsZone[];
  /**
   * Marks its records. Two installations with one ID delete each other's records.
   * @default - derived from the cluster's ID in its cloud. An `ExistingCluster` has none, so it is required there
   */
  readonly ownerId?: string;
  /**
   * Name its ownership records so that it can also update and delete the record at a zone's apex. Set it before the first
   * deploy: after a change, it no longer knows its earlier records, and leaves them as they are.
   * @default false - external-dns's own names, which for an apex fall outside the zone
   */
  readonly ownApex?: boolean;
  /**
   * How often it compares the records with the cluster. A drain waits this long and 10 s more.
   * @default 60
   */
  readonly intervalSeconds?: number;
}

/** Keeps DNS records for Services and Ingresses, and deletes them when those go. */
export class ExternalDns extends Construct {
  /** Its Helm chart. */
  public readonly chart: HelmChart;
  /** The chart's release, for overrides. */
  public readonly resource: Release;
  /** Only with `dnsZones`. */
  public readonly identity?: IWorkloadIdentity;

  public constructor(scope: Construct, id: string, props: ExternalDnsProps) {
    super(scope, id);
    const { cluster, dnsZones = [], intervalSeconds = 60 } = props;
    const source = new ChartSource(this, props, CHART);
    const { values, deferred } = source;
    checkZones(this, cluster, dnsZones);
    requireKnown(this, "intervalSeconds", intervalSeconds);
    checkInteger(this, "intervalSeconds", intervalSeconds, 1);
    checkPattern(this, "ownerId", props.ownerId, /^[\w.:/-]{1,128}$/, 'at most 128 letters, digits and "-_.:/"');
    if (valueAt(values, "interval") !== undefined) {
      fail(this, "values.interval is set, but the drain must know how long to wait.", "Use intervalSeconds.");
    }
    requireKnown(this, "ownApex", props.ownApex);
    const affix = ["txtPrefix", "txtSuffix"].find((key) => nameAt(values, key));
    if (props.ownApex && affix) fail(this, `Both ownApex and values.${affix} are given.`, "Give only one.");
    if (dnsZones.length === 0 && !deferred && !valueAt(values, "provider")) {
      fail(this, "It has no zone to manage.", "Pass dnsZones, or set values.provider for a DNS service of your own.");
    }
    const policy = valueAt(values, "policy") ?? "sync";
    const deletes = policy === "sync" || !isKnown(policy);
    const ownerInValues = valueAt(values, "txtOwnerId");
    const chosen = props.ownerId ?? nameAt(values, "txtOwnerId");
    const txtOwnerId = chosen ?? this.ownerId(cluster, source);
    const provider = dnsProvider(this, cluster, source.account("serviceAccount.name", source.releaseName), dnsZones);

    this.identity = provider?.identity;
    this.chart = source.install({
      identity: this.identity,
      values: {
        ...provider?.values,
        ...identityValues(this.identity),
        domainFilters: dnsZones.map((zone) => zone.domain),
        txtOwnerId,
        txtPrefix: props.ownApex ? "owner-%{record_type}." : undefined,
        // The chart's default never deletes a record.
        policy: "sync",
        interval: `${intervalSeconds}s`,
        triggerLoopOnEvent: true,
        ...(props.gatewayApi && { sources: ["service", "ingress", "gateway-httproute", "gateway-grpcroute"] }),
      },
      controller: {
        provides: ["external-dns"],
        after: ["dns"],
        settleSeconds: deletes ? intervalSeconds + RUN_SECONDS : 0,
      },
    });
    this.resource = this.chart.resource;
    if (deletes || deferred) this.requireOwner(ownerInValues === undefined ? chosen : ownerInValues, policy, deferred);
  }

  /** The chart takes an empty ID for none, which external-dns takes for "default". Undefined is the derived ID. */
  private requireOwner(owner: unknown, policy: unknown, deferred: unknown): void {
    const problem = 'Its owner ID is empty, so it would delete the records of any installation with the ID "default".';
    const remedy = 'Give ownerId, and leave values.txtOwnerId out. If the records of "default" are its own, pass that.';
    if (!deferred && !hasToken(owner)) {
      if (owner !== undefined && !owner) fail(this, problem, remedy);
      return;
    }
    const final = (key: string, known: unknown): unknown =>
      deferred ? hcl`try(${deferred}[${key}], ${known})` : known;
    const id = final("txtOwnerId", owner === undefined ? "derived" : owner);
    const condition = hcl`${final("policy", policy)} != "sync" || try(trimspace(${id}), "") != ""`;
    requireBeforePlan(this.resource, this, condition, problem, remedy);
  }

  /** Not the cluster's name, which a cluster in another region or account may have too. */
  private ownerId(cluster: ICluster, { namespace, releaseName }: ChartSource): string {
    const unique = isEks(cluster)
      ? cluster.clusterArn
      : isAks(cluster)
        ? cluster.clusterId
        : isGke(cluster)
          ? `${cluster.project}/${cluster.location}/${cluster.clusterName}`
          : fail(this, "ownerId is missing.", "Pass one that no other external-dns in these zones has.");
    return `cluster-${hcl`substr(sha256(lower(${`${unique}/${namespace}/${releaseName}`})), 0, 16)`}`;
  }
}
