import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import type { IEksCluster, IEksNodeRole } from "../../eks/types";
import { requireBeforePlan } from "../../terraform/conditions";
import { hcl } from "../../terraform/text";
import { fail } from "../../util/errors";
import { hasToken, isOpaque } from "../../util/tokens";
import { checkObjectName, ConfigHost, configure } from "../support/config";
import { startupTaintOf } from "../support/startup-taint";
import { mergeValues, valueAt, Values } from "../support/values";
import { checkNodePool, KarpenterNodePoolOptions, KarpenterOperator, KarpenterRequirement } from "./node-pool-options";

/** @internal */
export interface NodePoolHost extends ConfigHost {
  readonly cluster: IEksCluster;
  readonly nodeRole: IEksNodeRole;
  readonly windowsNodeRole?: IEksNodeRole;
}

/** A NodePool and an EC2NodeClass of the same name, in the `config` stage. */
export class KarpenterNodePool extends Construct {
  /** The release that holds both objects. */
  public readonly resource: Release;
  /** The name of both objects. */
  public readonly name: string;
  /** Sends a pod to this pool. */
  public readonly nodeSelector: Record<string, string>;

  /** @internal */
  public constructor(scope: Construct, name: string, host: NodePoolHost, options: KarpenterNodePoolOptions) {
    checkObjectName(scope, name);
    super(scope, `pool-${name}`);
    checkNodePool(this, options);
    const metadata = { name };
    const { nodeRole, windowsNodeRole, ...config } = host;
    const { nodeClassSpec: own = {} } = options;
    const spec = nodeClassSpec(host.cluster, options);
    const isWindows = runsWindows(mergeValues(spec, own));
    const nodeClass = [roleSpec(nodeRole, windowsNodeRole ?? nodeRole, isWindows), spec, own].reduce(mergeValues);
    const pool = mergeValues(poolSpec(name, options), options.spec ?? {});
    const objects = [
      { apiVersion: "karpenter.k8s.aws/v1", kind: "EC2NodeClass", metadata, spec: nodeClass },
      { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata, spec: pool },
    ];
    this.resource = configure(this, name, config, objects, true).resource;
    this.name = name;
    this.nodeSelector = { "karpenter.sh/nodepool": name };
    if (!windowsNodeRole && !own.role && !own.instanceProfile) this.refuseWindows(isWindows);
    this.node.addValidation({ validate: () => undeclaredTaint(startupTaintOf(host.cluster), pool) });
  }

  private refuseWindows(isWindows: boolean | string): void {
    const problem = "Its nodes run Windows, but have the role of Linux nodes, with which their pods reach no Service.";
    const remedy = "Set windows: true on Karpenter. That replaces the Windows nodes that there are.";
    if (isWindows === true) fail(this, problem, remedy);
    if (isWindows) requireBeforePlan(this.resource, this, hcl`!${isWindows}`, problem, remedy);
  }
}

/** A token if only Terraform knows. */
function runsWindows(nodeClass: Values): boolean | string {
  const family = nodeClass.amiFamily ?? (nodeClass.amiSelectorTerms as Values[] | null)?.[0]?.alias;
  return hasToken(family) ? hcl`startswith(lower(${family}), "windows")` : /^windows/i.test(String(family));
}

function roleSpec(linux: IEksNodeRole, windows: IEksNodeRole, isWindows: boolean | string): Values {
  const [key, name] = linux.instanceProfileName
    ? (["instanceProfile", "instanceProfileName"] as const)
    : (["role", "roleName"] as const);
  if (typeof isWindows === "boolean" || linux === windows) return { [key]: (isWindows ? windows : linux)[name] };
  return { [key]: hcl`${isWindows} ? ${windows[name]} : ${linux[name]}` };
}

/** The library cannot declare it for the user: Karpenter replaces a pool's nodes when its startup taints change. */
function undeclaredTaint(key: string | undefined, pool: Values): string[] {
  const taints = valueAt(pool, "template.spec.startupTaints") ?? [];
  if (!key || hasToken([key, taints]) || (taints as Values[]).some((taint) => taint.key === key)) return [];
  return [
    `Cilium taints each new node with ${key}, so Karpenter would launch another in its place. ` +
      `Add { key: "${key}", value: "true", effect: TaintEffect.NO_SCHEDULE } to startupTaints, which replaces this pool's nodes. ` +
      "To keep them, give Cilium values.operator.setNodeTaints: false.",
  ];
}

function poolSpec(name: string, options: KarpenterNodePoolOptions): Values {
  const { labels, taints, startupTaints, expireAfter, terminationGracePeriod, cpuLimit, memoryLimitGib } = options;
  const nodeClassRef = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name };
  const requirements = requirementsOf(options).map(({ key, operator = KarpenterOperator.IN, values }) => ({
    key,
    operator,
    values,
  }));
  return {
    template: {
      metadata: labels && { labels },
      spec: { nodeClassRef, requirements, taints, startupTaints, expireAfter, terminationGracePeriod },
    },
    limits: { cpu: cpuLimit, memory: memoryLimitGib === undefined ? undefined : `${memoryLimitGib}Gi` },
    disruption: { consolidationPolicy: options.consolidation, consolidateAfter: options.consolidateAfter ?? "1m" },
    weight: options.weight,
  };
}

function requirementsOf(options: KarpenterNodePoolOptions): KarpenterRequirement[] {
  const { capacityTypes, architectures, instanceTypes, requirements = [] } = options;
  const given = [
    { key: "karpenter.sh/capacity-type", values: capacityTypes },
    { key: "kubernetes.io/arch", values: architectures },
    { key: "node.kubernetes.io/instance-type", values: instanceTypes },
  ].filter(({ values }) => values);
  const own = [...given, ...requirements];
  const choosesTypes = own.some(({ key }) => /\/instance-(type|family|category)$/.test(key));
  const generalPurpose = [
    { key: "karpenter.k8s.aws/instance-category", values: ["c", "m", "r"] },
    { key: "karpenter.k8s.aws/instance-generation", operator: KarpenterOperator.GREATER_THAN, values: ["4"] },
  ];
  const defaults = [
    { key: "karpenter.sh/capacity-type", values: ["on-demand"] },
    ...(instanceTypes ? [] : [{ key: "kubernetes.io/arch", values: ["amd64"] }]),
    ...(choosesTypes ? [] : generalPurpose),
  ];
  return [...defaults.filter(({ key }) => !own.some((other) => other.key === key)), ...own];
}

function nodeClassSpec(cluster: IEksCluster, options: KarpenterNodePoolOptions): Values {
  const { amiAlias = "al2023@latest", diskSizeGb } = options;
  const byId = (ids: string[]): unknown =>
    isOpaque(ids) ? hcl`[for id in ${ids} : { id = id }]` : ids.map((id) => ({ id }));
  return {
    amiSelectorTerms: [{ alias: amiAlias }],
    subnetSelectorTerms: byId(options.subnetIds ?? cluster.nodeSubnetIds),
    securityGroupSelectorTerms: byId(options.securityGroupIds ?? cluster.nodeSecurityGroupIds),
    blockDeviceMappings: diskSizeGb === undefined ? undefined : disks(amiAlias, diskSizeGb),
    // Karpenter refuses the tags that it sets itself.
    tags: hcl`{for k, v in merge(${cluster.tags ?? {}}, ${options.tags ?? {}}) : k => v if !startswith(k, "kubernetes.io/cluster/")}`,
  };
}

function disks(amiAlias: string, sizeGib: number): Values[] {
  const disk = (deviceName: string, size: number): Values => ({
    deviceName,
    ebs: { volumeSize: `${size}Gi`, volumeType: "gp3", encrypted: true },
  });
  // Bottlerocket keeps its system and its data apart.
  if (amiAlias.startsWith("bottlerocket@")) return [disk("/dev/xvda", 4), disk("/dev/xvdb", sizeGib)];
  return [disk(amiAlias.startsWith("windows") ? "/dev/sda1" : "/dev/xvda", sizeGib)];
}
