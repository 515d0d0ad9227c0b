import type { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { DrainStep, HelmChart } from "../..";
import type { EksRights, IEksCluster, IEksNodeRole, IEksWorkloadIdentity } from "../../eks/types";
import { checkInteger, fail, isKnown, requireKnown } from "../../util/errors";
import { ChartSource, identityValues, isAtHome, isLocated } from "../support/chart";
import { ChartOptions } from "../support/options";
import { requireEks, warnIfBuiltIn } from "../support/platform";
import { KarpenterNodePool, NodePoolHost } from "./node-pool";
import { KarpenterNodePoolOptions } from "./node-pool-options";
import { karpenterPolicy } from "./policy";

const CHART = {
  repository: "oci://public.ecr.aws/karpenter",
  chart: "karpenter",
  version: "1.14.1",
  namespace: "kube-system",
  images: {
    repositories: {
      "controller.image.repository": "public.ecr.aws/karpenter/controller",
    },
    pullSecrets: ["imagePullSecrets"],
  },
};
/** For a Kubernetes version, the first minor version of Karpenter 1 that supports it. */
const OLDEST = new Map([
  ["1.34", 6],
  ["1.35", 9],
  ["1.36", 13],
]);
const POOLS = { apiGroup: "karpenter.sh", kind: "NodePool" };
const CLAIMS = { apiGroup: "karpenter.sh", kind: "NodeClaim" };
const CLASSES = { apiGroup: "karpenter.k8s.aws", kind: "EC2NodeClass" };

export interface KarpenterProps extends ChartOptions {
  /** The cluster to install it on. */
  readonly cluster: IEksCluster;
  /**
   * Each needs a node of its own in a node group, as Karpenter cannot run on the nodes that it launches.
   * @default 2
   */
  readonly replicas?: number;
  /**
   * Further permissions for the nodes' role.
   * @default - those of a node group's
   */
  readonly nodeRights?: EksRights;
  /**
   * Give pools of Windows nodes a role of their own, without which they reach no Service. Turning it on replaces the
   * Windows nodes that there are.
   * @default false - such a pool is refused
   */
  readonly windows?: boolean;
  /**
   * Install the CRDs from the `karpenter-crd` chart, so that they follow `version`. Helm never upgrades the main
   * chart's. If `chart` is a path or a URL, that chart comes from the public registry, without your login.
   * @default - true, unless `chart` is set
   */
  readonly upgradeCrds?: boolean;
}

/** Karpenter, with its nodes' role and access entry, and its interruption queue. */
export class Karpenter extends Construct {
  /** Its Helm chart. */
  public readonly chart: HelmChart;
  /** The chart's release, for overrides. */
  public readonly resource: Release;
  /** The role that its controller's pods run as. */
  public readonly identity: IEksWorkloadIdentity;
  /** The role of the nodes that it launches. */
  public readonly nodeRole: IEksNodeRole;
  /** The role of its Windows nodes. Only with `windows`. */
  public readonly windowsNodeRole?: IEksNodeRole;
  /** An `SqsQueue`. */
  public readonly interruptionQueue: TerraformResource;
  private readonly host: NodePoolHost;

  public constructor(scope: Construct, id: string, props: KarpenterProps) {
    super(scope, id);
    const { cluster, replicas, upgradeCrds = props.chart === undefined } = props;
    requireEks(this, cluster);
    warnIfBuiltIn(this, cluster, "Karpenter", "cluster.addNodePool");
    cluster.requireAwsServices("eks", "sqs", "ssm");
    const source = new ChartSource(this, props, CHART);
    checkInteger(this, "replicas", replicas, 1);
    requireKnown(this, "upgradeCrds", upgradeCrds);
    requireKnown(this, "windows", props.windows);
    const oldest = (isKnown(cluster.version) && OLDEST.get(cluster.version)) || 0;
    if (source.isBefore(1, oldest)) {
      fail(this, `version is ${source.version}, which is too old for this cluster.`, `Use 1.${oldest} or later.`);
    }

    // eslint-disable-next-line @typescript-eslint/no-require-imports -- apps for other clouds have no AWS bindings
    const { InterruptionQueue } = require("./queue") as typeof import("./queue");
    const queue = new InterruptionQueue(this, "interruptions", cluster);
    this.interruptionQueue = queue.resource;
    const rights = { ...props.nodeRights, scope: this };
    this.nodeRole = cluster.addNodeRole("karpenter-nodes", rights);
    // An access entry is for Linux or for Windows, so the two cannot share a role.
    if (props.windows) this.windowsNodeRole = cluster.addNodeRole("karpenter-windows", { ...rights, windows: true });
    const { nodeRole, windowsNodeRole } = this;
    const roles = windowsNodeRole ? [nodeRole, windowsNodeRole] : [nodeRole];
    if (!isAtHome(cluster, this)) cluster.stages.controllers.add(...roles);
    this.identity = cluster.addWorkloadIdentity("controller", {
      ...source.account("serviceAccount.name", CHART.chart),
      statements: karpenterPolicy(
        cluster,
        roles.map(({ roleArn }) => roleArn),
        queue.resource.arn,
      ),
    });

    const { clusterName, endpoint: clusterEndpoint } = cluster;
    this.chart = source.install({
      identity: this.identity,
      values: {
        replicas,
        ...identityValues(this.identity),
        settings: {
          clusterName,
          clusterEndpoint,
          interruptionQueue: queue.resource.name,
          // The price list has no endpoint.
          isolatedVPC: cluster.isolated || undefined,
          // With pod subnets, a node's first interface gives no pod an address.
          reservedENIs: cluster.hasPodSubnets ? "1" : undefined,
        },
        controller: { env: [{ name: "AWS_REGION", value: cluster.region }] },
      },
      controller: {
        provides: ["karpenter"],
        conflicts: ["karpenter"],
        after: ["dns"],
        finalizes: [
          { apiGroup: "", kind: "Node", finalizers: ["karpenter.sh/termination"] },
          { ...CLAIMS, finalizers: ["karpenter.sh/termination"] },
          { ...CLASSES, finalizers: ["karpenter.k8s.aws/termination"] },
        ],
        drains: [POOLS, CLAIMS, CLASSES].map((kind) => ({ ...kind, step: DrainStep.NODES })),
      },
    });
    this.chart.node.addDependency(queue, ...roles, ...(upgradeCrds ? [this.installCrds(props, source)] : []));
    this.resource = this.chart.resource;
    this.host = { ...source.host(this.chart), cluster, nodeRole, windowsNodeRole };
  }

  /** Adds a NodePool and its EC2NodeClass. Removing or renaming the pool terminates its nodes. */
  public addNodePool(name: string, options: KarpenterNodePoolOptions = {}): KarpenterNodePool {
    return new KarpenterNodePool(this, name, this.host, options);
  }

  private installCrds(props: KarpenterProps, { releaseName }: ChartSource): HelmChart {
    // A `chart` that says where it is leaves the CRDs to the public registry, which must not be sent its login.
    const isElsewhere = props.chart !== undefined && isLocated(props.chart);
    const login = isElsewhere ? { repositoryUsername: undefined, repositoryPassword: undefined } : {};
    const unset = { chart: undefined, values: undefined, valuesFiles: undefined };
    const own = { ...props, ...login, ...unset, releaseName: `${releaseName}-crd` };
    // Deleting the CRDs would delete every pool, and so every node.
    const values = { additionalAnnotations: { "helm.sh/resource-policy": "keep" } };
    const source = new ChartSource(this, own, { ...CHART, chart: "karpenter-crd", images: undefined });
    return source.install({ values, stage: props.cluster.stages.controllers }, "crds");
  }
}
