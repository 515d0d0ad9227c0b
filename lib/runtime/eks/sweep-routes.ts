/** A route table whose create call Ctrl-C cut off has no state, and would keep its VPC from being deleted. */
import type { EksSweepInput } from "../../protocol/eks-input";
import { objectionInCloud } from "../gate/gate";
import { log } from "../output";
import { type Aws, AwsRefusal, inVpc } from "./aws-cli";
import { isEmptyOwnTable, type RouteTable, tagMap } from "./sweep-owners";

/** One that is in state and empty by now may go too: Terraform is about to delete it. */
export async function sweepRouteTables(cli: Aws, input: EksSweepInput): Promise<void> {
  // The VPC is the user's then.
  if (input.subnetIds) return;
  try {
    const found = await cli.call<{ RouteTables: RouteTable[] }>("ec2", "describe-route-tables", inVpc(input.vpcId));
    for (const table of found.RouteTables) {
      if (!isEmptyOwnTable(table, input)) continue;
      const { RouteTableId } = table;
      const objection = objectionInCloud(input.deleteLeftOvers, tagMap(table.Tags));
      if (objection) {
        log(`Warning: the empty route table ${RouteTableId} stays, because ${objection}.`);
        continue;
      }
      await cli
        .call("ec2", "delete-route-table", { RouteTableId })
        .then(() => log(`Deleted the empty route table ${RouteTableId}.`), ignoreGone);
    }
  } catch (error) {
    if (!(error instanceof AwsRefusal)) throw error;
    log(`Warning: could not clear ${input.vpcId} of empty route tables. ${error.problem}`);
  }
}

function ignoreGone(error: unknown): void {
  if (!(error instanceof AwsRefusal && error.notFound)) throw error;
}
