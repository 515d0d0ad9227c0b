import { TerraformResource } from "cdktf";
import { installationOf } from "../model/installation";
import { asPlumbing } from "../model/placement";
import { releaseOf } from "../model/release";
import { Segment } from "../model/segment";
import { addressOf, Element } from "../terraform/elements";
import { addLifecycle } from "../terraform/lifecycle";
import { TerraformData } from "../terraform/terraform-data";
import { hcl, raw, text } from "../terraform/text";
import { hasToken } from "../util/tokens";

const ID = "release_owners";

/**
 * For the releases that the program does not look after: plain `helm_release`s, and all with `orderingOnly`.
 * Refuses a plan in which a release has changed its address with no `moved` block. Terraform would create the new
 * address and destroy the old one, and as both are the same release, that uninstalls it with its volume claims.
 */
export function refuseMovedReleases({ scope, chain }: Segment, inCluster: Element[]): void {
  const unguarded = inCluster.filter((member) => chain.options.orderingOnly || !installationOf(member));
  const named = unguarded.filter((member) => releaseOf(member) && !hasToken(releaseOf(member)));
  if (named.length === 0) return;
  const entries = named.map((member) => {
    const release = releaseOf(member)!;
    // Declaring a move, or dropping the declaration later, records the address anew.
    const renamed = member.node.scopes.includes(scope) ? chain.options.previousId : undefined;
    const moves = JSON.stringify([(member as TerraformResource).hasResourceMove(), renamed]);
    return [`${release.namespace}/${release.name}`, { address: addressOf(member), moves: text(moves) }];
  });

  const record = (scope.node.tryFindChild(ID) as TerraformData) ?? asPlumbing(new TerraformData(scope, ID), "identity");
  record.attributes = {
    for_each: Object.fromEntries(entries),
    input: raw("each.value.address"),
    triggers_replace: raw("each.value.moves"),
  };
  if (record.lifecycle) return;
  const [key, before, now] = ["each.key", "self.input", "each.value.address"].map(raw);
  const errorMessage = text(
    `The release ${key} moves from ${before} to ${now}, which would uninstall it. ` +
      `Call moveFromId("${before}") on its resource. If you have moved it in state already, run: ` +
      `terraform state rm '${addressOf(record)}["${key}"]'`,
  );
  addLifecycle(record, {
    ignoreChanges: ["input"],
    postcondition: [{ condition: hcl`${before} == ${now}`, errorMessage }],
  });
}
