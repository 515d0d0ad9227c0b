import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { DrainStep, HelmChart, ICluster, IWorkloadIdentity } from "../..";
import { warn } from "../../util/errors";
import { checkZones, DnsZone } from "../dns/zone";
import type { GatewayApiOptions } from "../gateway-api/controller";
import { ChartSource, identityValues } from "../support/chart";
import { ConfigHost } from "../support/config";
import { ChartOptions } from "../support/options";
import { isAks, webhookPort } from "../support/platform";
import { nameAt, Values } from "../support/values";
import { dns01 } from "./dns01";
import {
  AcmeIssuerOptions,
  acmeSpec,
  CaIssuerOptions,
  ClusterIssuer,
  CustomIssuerOptions,
  IssuerOptions,
} from "./issuer";

const CHART = {
  repository: "oci://quay.io/jetstack/charts",
  chart: "cert-manager",
  version: "v1.21.1",
  namespace: "cert-manager",
  images: {
    repositories: {
      "image.repository": "quay.io/jetstack/cert-manager-controller",
      "webhook.image.repository": "quay.io/jetstack/cert-manager-webhook",
      "cainjector.image.repository": "quay.io/jetstack/cert-manager-cainjector",
      "acmesolver.image.repository": "quay.io/jetstack/cert-manager-acmesolver",
      "startupapicheck.image.repository": "quay.io/jetstack/cert-manager-startupapicheck",
    },
    pullSecrets: ["global.imagePullSecrets"],
  },
};
const CHALLENGES = { apiGroup: "acme.cert-manager.io", kind: "Challenge" };
/** Each would recreate the next. A Challenge needs its issuer to take back its DNS record. */
const ISSUANCE = [
  { apiGroup: "cert-manager.io", kind: "Certificate" },
  { apiGroup: "cert-manager.io", kind: "CertificateRequest" },
  { apiGroup: "acme.cert-manager.io", kind: "Order" },
  CHALLENGES,
];

export interface CertManagerProps extends ChartOptions, GatewayApiOptions {
  /** The cluster to install it on. */
  readonly cluster: ICluster;
  /**
   * Zones in which its ACME issuers answer DNS-01 challenges.
   * @default - it gets no cloud permissions
   */
  readonly dnsZones?: DnsZone[];
}

/** cert-manager and its CRDs, on any cluster. */
export class CertManager extends Construct {
  /** Its Helm chart. */
  public readonly chart: HelmChart;
  /** The chart's release, for overrides. */
  public readonly resource: Release;
  /** Only with `dnsZones`. */
  public readonly identity?: IWorkloadIdentity;
  /** Where it runs, and where its ClusterIssuers look for Secrets. */
  public readonly namespace: string;
  private readonly host: ConfigHost;
  private readonly dnsSolvers: Values[];

  public constructor(scope: Construct, id: string, props: CertManagerProps) {
    super(scope, id);
    const { cluster, dnsZones = [] } = props;
    const source = new ChartSource(this, props, CHART);
    const { values } = source;
    checkZones(this, cluster, dnsZones);
    const { identity, solvers = [] } =
      dns01(cluster, source.account("serviceAccount.name", CHART.chart), dnsZones) ?? {};
    const fullName = nameAt(values, "fullnameOverride") ?? CHART.chart;

    // Synth knows neither the version nor the kind of pool, and the chart cannot do without that webhook.
    if (isAks(cluster) && cluster.automatic) {
      const problem =
        "It has a mutating webhook, which AKS Automatic refuses before 1.36 if its system pool is managed.";
      warn(this, problem, "Upgrade such a cluster first.");
    }

    this.chart = source.install({
      identity,
      values: {
        fullnameOverride: fullName,
        crds: { enabled: true },
        // GKE Autopilot refuses the default, kube-system.
        global: { leaderElection: { namespace: source.namespace } },
        // The probe makes the same test, and needs no pod for it.
        startupapicheck: { enabled: cluster.orderingOnly },
        ...webhookPort(cluster, values, "webhook.securePort"),
        ...identityValues(identity),
        ...(props.gatewayApi && {
          config: source.isBefore(1, 21) ? { enableGatewayAPI: true } : { gatewayAPI: { enabled: true } },
        }),
      },
      controller: {
        provides: ["cert-manager"],
        conflicts: ["cert-manager"],
        after: ["dns"],
        webhooks: [`${fullName}-webhook`],
        finalizes: [
          { ...CHALLENGES, finalizers: ["acme.cert-manager.io/finalizer", "finalizer.acme.cert-manager.io"] },
        ],
        drains: ISSUANCE.map((kind) => ({ ...kind, step: DrainStep.LOAD_BALANCERS })),
      },
    });
    this.resource = this.chart.resource;
    this.identity = identity;
    this.namespace = source.namespace;
    this.host = source.host(this.chart);
    this.dnsSolvers = solvers;
  }

  /** Let's Encrypt, or another ACME server. */
  public addAcmeIssuer(name: string, options: AcmeIssuerOptions = {}): ClusterIssuer {
    return this.addIssuer(name, { ...options, spec: acmeSpec(this, name, options, this.dnsSolvers) });
  }

  /** Signs each certificate with its own key. */
  public addSelfSignedIssuer(name: string, options: IssuerOptions = {}): ClusterIssuer {
    return this.addIssuer(name, { ...options, spec: { selfSigned: {} } });
  }

  /** Signs with a CA of your own. */
  public addCaIssuer(name: string, options: CaIssuerOptions): ClusterIssuer {
    return this.addIssuer(name, { ...options, spec: { ca: { secretName: options.secretName } } });
  }

  /** Any other ClusterIssuer, from its `spec`. */
  public addIssuer(name: string, options: CustomIssuerOptions): ClusterIssuer {
    return new ClusterIssuer(this, name, this.host, options);
  }
}
