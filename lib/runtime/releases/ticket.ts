import type { DeployInput } from "../../protocol/release-input";
import { CONFIG_MAPS } from "../cluster/marker";
import { Session } from "../cluster/session";
import { pathOf } from "../kube/discovery";

/** Deleting its own ConfigMap makes Terraform forget the step, with no "1 to destroy" in any plan. */
export async function deleteTicket(
  { client, waiter }: Session,
  { marker, ticket }: Pick<DeployInput, "marker" | "ticket">,
): Promise<void> {
  if (!ticket) return;
  await waiter.retry(`the removal of ConfigMap ${ticket}`, () =>
    client.delete(pathOf(CONFIG_MAPS, marker.namespace, ticket)),
  );
}
