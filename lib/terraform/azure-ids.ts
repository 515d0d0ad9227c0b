/** Checks and takes apart Azure's IDs, which may be tokens. */
import { IConstruct } from "constructs";
import { checkPattern, isKnown } from "../util/errors";
import { hcl } from "./text";

export const MANAGED_CLUSTERS = "Microsoft.ContainerService/managedClusters";
export const VAULT = "Microsoft.KeyVault/vaults";
export const SUBNET = "Microsoft.Network/virtualNetworks/subnets";

/** `type` is as Azure writes it, such as "Microsoft.Network/virtualNetworks/subnets". */
export function checkResourceId(scope: IConstruct, prop: string, id: string | undefined, type: string): void {
  const [namespace, ...types] = type.split("/");
  const form = `/subscriptions/…/resourceGroups/…/providers/${namespace}/${types.map((t) => `${t}/…`).join("/")}`;
  const pattern = new RegExp(`^${form.replaceAll(".", "\\.").replaceAll("…", "[^/]+")}$`, "i");
  checkPattern(scope, prop, id, pattern, `a resource ID: ${form}`);
}

export function checkGuid(scope: IConstruct, prop: string, value: string | undefined): void {
  checkPattern(scope, prop, value, /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i, "an ID in the form of a GUID");
}

/** Where each part stands in the ID of a top-level resource. */
const SEGMENTS = { subscription: 2, resourceGroup: 4, name: 8 };

export function partOfId(id: string, part: keyof typeof SEGMENTS): string {
  return isKnown(id) ? id.split("/")[SEGMENTS[part]] : hcl`split("/", ${id})[${SEGMENTS[part]}]`;
}

export function networkOfSubnet(subnetId: string): string {
  return upTo(subnetId, "name");
}

/** The ID of a resource's group. */
export function groupOf(id: string): string {
  return upTo(id, "resourceGroup");
}

function upTo(id: string, part: keyof typeof SEGMENTS): string {
  const length = SEGMENTS[part] + 1;
  return isKnown(id)
    ? id.split("/").slice(0, length).join("/")
    : hcl`join("/", slice(split("/", ${id}), 0, ${length}))`;
}
