import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import type { IEksCluster, IEksNodeRole } from "../../eks/types";
import { hcl } from "../../terraform/text";
import { isOpaque } from "../../util/tokens";
import { checkObjectName, ConfigHost, configure } from "../support/config";
import { mergeValues, Values } from "../support/values";
import { checkNodePool, KarpenterNodePoolOptions, KarpenterOperator, KarpenterRequirement } from "./node-pool-options";

/** @internal */
export interface NodePoolHost extends ConfigHost {
  readonly cluster: IEksCluster;
  readonly nodeRole: IEksNodeRole;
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
    const nodeClass = mergeValues(nodeClassSpec(host, options), options.nodeClassSpec ?? {});
    const pool = mergeValues(poolSpec(name, options), options.spec ?? {});
    const objects = [
      { apiVersion: "karpenter.k8s.aws/v1", kind: "EC2NodeClass", metadata, spec: nodeClass },
      { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata, spec: pool },
    ];
    this.resource = configure(this, name, host, objects, true).resource;
    this.name = name;
    this.nodeSelector = { "karpenter.sh/nodepool": name };
  }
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

function nodeClassSpec({ cluster, nodeRole }: NodePoolHost, options: KarpenterNodePoolOptions): Values {
  const { amiAlias = "al2023@latest", diskSizeGb } = options;
  const byId = (ids: string[]): unknown =>
    isOpaque(ids) ? hcl`[for id in ${ids} : { id = id }]` : ids.map((id) => ({ id }));
  return {
    ...(nodeRole.instanceProfileName ? { instanceProfile: nodeRole.instanceProfileName } : { role: nodeRole.roleName }),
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
