/**
 * Ctrl-C makes the AWS provider abandon a create that is under way, and keep no state for the object. Where no name
 * is fixed, the next deploy makes another without a word. So these carry an ID by which a destroy finds the strays.
 */
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformResource } from "cdktf";
import { Chain } from "../chain/chain";
import { beforeWiring } from "../chain/late";
import { attributeOf } from "../chain/refer";
import { pin } from "../chain/registry";
import { providerIn } from "../common/cloud-provider";
import { hasToken, hcl, isOpaque, mergeMaps } from "../common/text";
import { StrayDescription, StrayTag } from "../program/eks-input";
import { ProgramStep } from "../program/step";
import { awsCliSettings } from "./aws-provider";
import { IEksCluster } from "./types";

const DESCRIPTION: StrayDescription = "kube-lifecycle deployment ";
const TAG: StrayTag = "kube-lifecycle/deployment";

interface Block {
  [attribute: string]: unknown;
  tags?: Record<string, string>;
  lifecycle?: { ignore_changes?: unknown };
}

/** For an IAM role or an EventBridge rule. One with a description of the user's own is never swept. */
export function markByDescription(
  cluster: IEksCluster,
  resource: TerraformResource & { description: string; readonly descriptionInput?: string },
): void {
  beforeWiring(resource, () => {
    if (resource.descriptionInput !== undefined) return;
    const id = deploymentId(cluster, resource);
    if (id) resource.description = DESCRIPTION + id;
    keepExisting(resource, "description", resource.descriptionInput);
  });
}

/** For a queue or a launch template, whose lists show no description. A tag would need a right of its own. */
export function markByName(
  cluster: IEksCluster,
  resource: TerraformResource & { namePrefix: string; readonly namePrefixInput?: string },
): void {
  const prefix = resource.namePrefixInput;
  beforeWiring(resource, () => {
    if (resource.namePrefixInput !== prefix) return;
    const id = deploymentId(cluster, resource);
    if (id) resource.namePrefix = `${prefix}${hcl`substr(${id}, 0, 13)`}-`;
    keepExisting(resource, "name_prefix", resource.namePrefixInput);
  });
}

/** For a KMS key. It has no mark without rotation, which is what tells a finished key from a stray. */
export function markKey(cluster: IEksCluster, key: TerraformResource & { readonly descriptionInput?: string }): void {
  const ours = key.descriptionInput;
  markOnRendering(cluster, key, (block, id) => {
    if (block.description !== ours || block.enable_key_rotation !== true) return;
    if (ignoreChanges(block, "description")) block.description = `${ours}, made by ${DESCRIPTION}${id}`;
  });
}

/** For a VPC, a gateway or an address. A VPC has no mark without DNS host names, which tell a finished one. */
export function markByTag(cluster: IEksCluster, resource: TerraformResource): void {
  markOnRendering(cluster, resource, (block, id) => {
    if (resource.terraformResourceType === "aws_vpc" && block.enable_dns_hostnames !== true) return;
    if (typeof block.tags !== "object" || !block.tags) return;
    if (ignoreChanges(block, `tags["${TAG}"]`)) block.tags = mergeMaps(block.tags, { [TAG]: id });
  });
}

function markOnRendering(
  cluster: IEksCluster,
  resource: TerraformResource,
  mark: (block: Block, id: string) => void,
): void {
  beforeWiring(resource, () => {
    const id = deploymentId(cluster, resource);
    if (id) onRendering(resource, (block) => mark(block, id));
  });
}

/** Leaves what is deployed as it is, with or without the mark. */
function keepExisting(resource: TerraformResource, attribute: string, ours: string | undefined): void {
  onRendering(resource, (block) => block[attribute] === ours && ignoreChanges(block, attribute));
}

/** Until then, an Aspect or an override may replace the lifecycle, or give an attribute a value whose changes must apply. */
function onRendering(resource: TerraformResource, edit: (block: Block) => void): void {
  const render = resource.toTerraform.bind(resource);
  resource.toTerraform = (): object => {
    const fragment = render();
    const block: Block | undefined = fragment.resource?.[resource.terraformResourceType][resource.friendlyUniqueId];
    if (block) edit(block);
    return fragment;
  };
}

/** False if the block has no list to add to. */
function ignoreChanges(block: Block, attribute: string): boolean {
  const ignored = block.lifecycle?.ignore_changes ?? [];
  if (!Array.isArray(ignored) || isOpaque(ignored)) return false;
  block.lifecycle = { ...block.lifecycle, ignore_changes: [...ignored, attribute] };
  return true;
}

/** The random ID of the step that sweeps a stack. Referring to it has that step destroyed after the resource. */
function deploymentId(cluster: IEksCluster, resource: TerraformResource): string | undefined {
  if (cluster.orderingOnly) return undefined;
  const { scope } = Chain.of(cluster).segment(resource.cdktfStack);
  const existing = scope.node.tryFindChild("strays") as ProgramStep | undefined;
  if (existing) return attributeOf(existing, "id");
  const provider = providerIn<AwsProvider>(resource, "aws", cluster.awsProvider?.alias);
  if (!provider || isOpaque(provider.assumeRole)) return undefined;
  const input = { aws: awsCliSettings(resource, provider, cluster.region), clusterName: cluster.clusterName };
  // As for the sweep of the VPC: what has no token comes from today's code. So the name is also kept as a token.
  const fixed = !hasToken(input);
  const step = new ProgramStep(scope, "strays", {
    cluster,
    command: "eks-strays",
    when: "destroy",
    feature: "The sweep",
    connection: false,
    withId: true,
    input: fixed ? { ...input, firstClusterName: hcl`${cluster.clusterName}` } : input,
    timeoutSeconds: 60,
  });
  if (fixed) step.lifecycle = { ignoreChanges: ["input"] };
  return attributeOf(pin(step, "eks-strays"), "id");
}
