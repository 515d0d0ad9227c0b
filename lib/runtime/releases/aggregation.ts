/**
 * Kubernetes writes an aggregated ClusterRole's rules with a server-side apply, whenever one of its parts changes.
 * An uninstall deletes the role and its parts together, so that write can create the role again, and Helm then waits
 * for it until it times out.
 */
import { insist } from "../cluster/calls";
import { Item, pathOfItem } from "../cluster/item";
import { Session } from "../cluster/session";
import { Doc } from "./documents";

interface ClusterRole {
  readonly aggregationRule?: object;
}

function aggregationRuleOf({ apiVersion, kind, object }: Doc): object | undefined {
  if (kind !== "ClusterRole" || !apiVersion.startsWith("rbac.authorization.k8s.io/")) return undefined;
  return (object as ClusterRole).aggregationRule;
}

async function setRule({ client }: Session, item: Item, aggregationRule: object | null): Promise<void> {
  await insist(() => client.patch(pathOfItem(item), { metadata: { uid: item.uid }, aggregationRule }));
}

/** For an object that Helm is about to delete. A role keeps the rules that it has, which delete hooks may need. */
export async function stopAggregating(session: Session, doc: Doc, item: Item): Promise<void> {
  if (aggregationRuleOf(doc) && !session.preview) await setRule(session, item, null);
}

/** For an object whose uninstall did not happen after all. */
export async function resumeAggregating(
  session: Session,
  doc: Doc,
  live: { item: Item; object: object },
): Promise<void> {
  const rule = aggregationRuleOf(doc);
  if (rule && !(live.object as ClusterRole).aggregationRule) await setRule(session, live.item, rule);
}
