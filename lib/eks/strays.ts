/**
 * Ctrl-C makes the AWS provider abandon a create that is under way, and keep no state for the object. Where the name is
 * generated, the next deploy makes another without a word. So these carry an ID by which a destroy finds the strays.
 */
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformResource } from "cdktf";
import { Chain } from "../chain/chain";
import { beforeWiring } from "../chain/late";
import { attributeOf } from "../chain/refer";
import { pin } from "../chain/registry";
import { providerIn } from "../common/cloud-provider";
import { hasToken, hcl, isOpaque } from "../common/text";
import { StrayDescription } from "../program/eks-input";
import { ProgramStep } from "../program/step";
import { awsCliSettings } from "./aws-provider";
import { IEksCluster } from "./types";

const DESCRIPTION: StrayDescription = "kube-lifecycle deployment ";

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

/**
 * Leaves what is deployed as it is, with or without the mark. Decided on rendering, because an Aspect or an override may
 * yet replace the lifecycle, or give the attribute a value whose changes must apply.
 */
function keepExisting(resource: TerraformResource, attribute: string, ours: string | undefined): void {
  const render = resource.toTerraform.bind(resource);
  resource.toTerraform = (): object => {
    const fragment = render();
    const block = fragment.resource?.[resource.terraformResourceType][resource.friendlyUniqueId];
    const ignored: unknown = block?.lifecycle?.ignore_changes ?? [];
    if (block && block[attribute] === ours && Array.isArray(ignored) && !isOpaque(ignored)) {
      block.lifecycle = { ...block.lifecycle, ignore_changes: [...ignored, attribute] };
    }
    return fragment;
  };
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
  const step = new ProgramStep(scope, "strays", {
    cluster,
    command: "eks-strays",
    when: "destroy",
    feature: "The sweep",
    connection: false,
    withId: true,
    input,
    timeoutSeconds: 60,
  });
  // As for the sweep of the VPC: what has no token comes from today's code.
  if (!hasToken(input)) step.lifecycle = { ignoreChanges: ["input"] };
  return attributeOf(pin(step, "eks-strays"), "id");
}
