import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { placementOf } from "../model/placement";
import { addressOf } from "../terraform/elements";
import { addLifecycle, onRendering } from "../terraform/lifecycle";
import { after, attributeOf } from "../terraform/refer";
import { TerraformData } from "../terraform/terraform-data";
import { hcl, raw, text } from "../terraform/text";
import { describe, requireKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { hasToken } from "../util/tokens";

interface ReplacementRules {
  readonly name: string;
  readonly allowReplacement?: boolean;
  /** The props that can force a replacement. They are only named in the refusal, and decide nothing. */
  readonly causes: Record<string, unknown>;
}

/**
 * Refuses a plan that replaces `cluster` under the same name, whatever the cause.
 *
 * A condition cannot ask what Terraform plans for a resource, and `prevent_destroy` would refuse a destroy too. So two
 * resources remember the time of the plan that created them. `witness` is replaced with the cluster, and `record` with
 * its name. A new witness beside an old record is a replacement. The record comes last and goes first, so an
 * interrupted run never leaves that pair behind.
 */
export function guardReplacement(scope: Construct, cluster: TerraformResource, rules: ReplacementRules): void {
  requireKnown(scope, "allowReplacement", rules.allowReplacement);
  const parent = new Construct(scope, "replacement");
  const now = raw("plantimestamp()");
  const causes = Object.entries(rules.causes);
  const digests = Object.fromEntries(causes.map(([prop, value]) => [prop, digest(value)]));

  const witness = after([cluster], new TerraformData(parent, "witness", { input: now }));
  const input = { plannedAt: now, digests };
  const record = after([witness], new TerraformData(parent, "record", { input, triggers_replace: text(rules.name) }));
  for (const resource of [witness, record]) {
    addLifecycle(resource, { ignoreChanges: ["input"] });
    placementOf(resource).role = "replacement";
  }
  replaceWith(witness, cluster);
  if (rules.allowReplacement) return replaceWith(record, witness);

  const stays = hcl`${attributeOf(witness, "input")} != plantimestamp() || self.input.plannedAt == plantimestamp()`;
  const plain = Object.fromEntries(causes.flatMap(([prop, value]) => (hasToken(value) ? [] : [[prop, digests[prop]]])));
  const changed = hcl`join(", ", [for k, v in ${plain} : k if lookup(self.input.digests, k, v) != v])`;
  const refusal = describe(
    scope,
    "This plan replaces the cluster under the same name, and everything in it would be lost. Changed since it was " +
      `created: ${hcl`coalesce(${changed}, "see what the plan marks with 'forces replacement'")`}.`,
    "Undo the change, or set allowReplacement: true for one deploy.",
  );
  // A token may be unknown or sensitive, and Terraform shows no message that depends on such a value.
  const ofTokens = causes
    .filter(([, value]) => hasToken(value))
    .map(([prop]) => ({
      condition: hcl`${stays} || lookup(self.input.digests, ${prop}, ${digests[prop]}) == ${digests[prop]}`,
      errorMessage: text(describe(scope, `${prop} has changed since the cluster was created.`, "Set it back.")),
    }));
  addLifecycle(record, { postcondition: [{ condition: stays, errorMessage: text(refusal) }, ...ofTokens] });
}

/** The same for a plain string or number and for a token that stands for it. */
function digest(value: unknown): string {
  return hasToken(value) ? hcl`substr(sha256(jsonencode(${value})), 0, 8)` : shortHash(JSON.stringify(value ?? null));
}

/** An ID is unknown in the plan that replaces its resource, and stays as it is in an update. */
function replaceWith(follower: TerraformResource, leader: TerraformResource): void {
  onRendering(follower, (block) => {
    block.lifecycle = { ...block.lifecycle, replace_triggered_by: [`${addressOf(leader)}.id`] };
  });
}
