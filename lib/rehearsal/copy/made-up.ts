/** Decides which blocks of a cloud its provider never sees, and takes them out of the copy. `attributes.ts` gives their values. */
import { objects } from "../../inspect/json";
import type { Block } from "../../inspect/model";
import { bare } from "../../terraform/template";
import { roleDefinitions } from "../sandbox/azure/authorization";
import { canBeMadeUp, isAllowedType } from "./allowed";
import type { Draft } from "./draft";
import { redirectReferences, removeBlock, replacementOf } from "./replace";
import { trace } from "./trace";

/** The data sources that compute, that describe the caller, or that read a cluster, which is made up as a whole. */
const ALWAYS_ANSWERED = new RegExp(
  `^(${[
    String.raw`aws_(eks_\w+|availability_zones?|caller_identity|partition|region|arn|service_principal|default_tags)`,
    "aws_(ec2_instance_type|instances|cloudwatch_log_groups|iam_(policy_document|session_context|openid_connect_provider))",
    "azurerm_(kubernetes_cluster|resource_group|client_config)",
    "google_(container_cluster|project|client_config)",
  ].join("|")})$`,
);

/** Where a route of the stand-in can lead. */
const OTHER_TARGETS =
  /^(vpc_peering_connection|vpc_endpoint|network_interface|(carrier|local)_gateway)_id$|^core_network/;

/** Those with no stand-in, and the look-ups of what the app does not create. `drafts` has all stacks and modules of one app. */
export function findUnserved(drafts: Draft[]): Set<Block> {
  const all = drafts.flatMap((draft) => draft.bodies.map(([block, body]) => ({ draft, block, body })));
  const verdicts = new Map<Block, boolean>();
  const isServed = (block: Block): boolean => {
    const found = verdicts.has(block) ? undefined : all.find((one) => one.block === block);
    // It is set first, in case of a cycle.
    if (found) verdicts.set(block, false).set(block, judge(found));
    return verdicts.get(block) ?? false;
  };
  const judge = ({ draft, block, body }: (typeof all)[0]): boolean => {
    const { type, kind } = block;
    if (!isAllowedType(type) || (kind === "ephemeral" && !type.startsWith("aws_eks_"))) return false;
    if (kind === "resource") return knowsArguments(draft, type, body);
    if (ALWAYS_ANSWERED.test(type) || block.plumbing === "live") return true;
    const name = draft.known(body.name);
    if (type === "aws_iam_policy" && (/^(Amazon|AWS)/.test(name ?? "") || /:iam::aws:/.test(body.arn))) return true;
    if (type === "aws_ssm_parameter" && String(body.name).startsWith("/aws/service/")) return false;
    // The stand-in gets every network that the app names by its ID.
    if (/^aws_(vpc|subnet|security_group)$/.test(type) && body.id && !body.filter && !body.tags) return true;

    const sources = [...trace(draft, { ...block.config, depends_on: undefined }).blocks];
    const isOwn = (one: Block) => canBeMadeUp(one.type) && (one.kind === "resource" || !ALWAYS_ANSWERED.test(one.type));
    if (sources.some((one) => isOwn(one) && isServed(one))) return true;
    const isEarlier = (other: Draft, stack = draft.root.stack): boolean =>
      stack.needs.some((need) => need === other.root.stack || isEarlier(other, need));
    return all.some((other) => {
      if (other.block.kind !== "resource" || ![other.block.type, `${other.block.type}s`].includes(type)) return false;
      if (!body.name) return isEarlier(other.draft);
      return name ? name === other.draft.known(other.body.name) : body.name === other.body.name;
    });
  };
  return new Set(all.map(({ block }) => block).filter((block) => canBeMadeUp(block.type) && !isServed(block)));
}

function knowsArguments(draft: Draft, type: string, body: any): boolean {
  if (type === "aws_route") {
    const canLeadOut = body.gateway_id ?? body.nat_gateway_id ?? body.transit_gateway_id;
    return !!canLeadOut || !Object.keys(body).some((key) => OTHER_TARGETS.test(key));
  }
  const role = type === "azurerm_role_assignment" && draft.known(body.role_definition_name);
  return !role || roleDefinitions.some(({ properties }) => properties.roleName === role);
}

/** A resource becomes a `terraform_data` with its arguments as the input. A data source becomes a local. */
export function makeUp(draft: Draft, unserved: Set<Block>): void {
  const { config } = draft;
  for (const [block] of draft.bodies.filter(([one]) => unserved.has(one))) {
    const id = replacementOf("made_up", block.address);
    const { count, for_each, depends_on, lifecycle, provisioner, ...input } = removeBlock(draft, block);
    for (const key of ["//", "provider", "timeouts"]) delete input[key];
    draft.madeUp.add(block);
    config.locals ??= {};
    if (block.kind !== "resource") {
      config.locals[id] = { count, for_each, depends_on, input };
      continue;
    }
    const [{ create_before_destroy, prevent_destroy, replace_triggered_by } = {} as any] = objects(lifecycle);
    ((config.resource ??= {}).terraform_data ??= {})[id] = {
      count,
      for_each,
      depends_on,
      input,
      provisioner,
      lifecycle: { create_before_destroy, prevent_destroy, replace_triggered_by },
    };
    config.locals[id] = {};
  }
  const renamed = (address: string) =>
    address.replace(/((?:^|\.|\{)(?<!module\.))(\w+)\.([\w-]+)(?=(\[.*\])?\}?$)/, (whole, start, type, name) =>
      canBeMadeUp(type) && !isAllowedType(type)
        ? `${start}terraform_data.${replacementOf("made_up", `${type}.${name}`)}`
        : whole,
    );
  for (const one of [...objects(config.moved), ...objects(config.removed)] as any[]) {
    for (const key of ["from", "to"]) one[key] &&= renamed(one[key]);
  }
  // One that points into a module.
  config.import &&= objects(config.import).filter(({ to }) => renamed(String(to)) === to);
  redirectReferences(draft, "made_up", [...draft.madeUp]);
}

/** The sandbox starts with nothing in a cloud to import. An import with `for_each` may first look whether there is. */
export function createInPlaceOfImport({ config, needs, stack }: Draft): void {
  config.import &&= objects(config.import).filter(({ to, for_each }) => {
    if (for_each || !/(^|[.{])(aws|azurerm|google)_\w+\.[\w-]+(\[.*\])?\}?$/.test(String(to))) return true;
    needs.notes.add(`Created ${stack.path}/${bare(String(to))}, which the app imports.`);
    return false;
  });
}
