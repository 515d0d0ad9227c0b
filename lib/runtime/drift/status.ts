/** `status`: compares what is deployed with the cluster, through reads and dry runs alone. */
import type { ReleaseInput } from "../../protocol/input";
import { fieldName } from "../../protocol/patch-input";
import { FieldDrift, Finding } from "../../protocol/status";
import { inParallel, insist } from "../cluster/calls";
import { deleteCommand, groupKind, kindOf } from "../cluster/item";
import { valueAt } from "../patches/fields";
import { PatchRecord } from "../patches/record";
import { holds, liveTarget } from "../patches/restore";
import { Holdings } from "../releases/holdings";
import { entryKey } from "../releases/ledger";
import { findOrphans } from "../releases/prune";
import { driftOf } from "./compare";
import { forEachDeployed } from "./deployed";
import { whyNotRepaired } from "./repair";

type Found = Omit<Finding, "stack">;

export function run(): Promise<void> {
  return forEachDeployed(async (holdings, { stack, managed }): Promise<Finding[]> => {
    const inState = managed.flatMap(({ cluster, release }) => (cluster === holdings.session.cluster && release) || []);
    const releases = new Map([...inState, ...holdings.ledger.entries].map((one) => [entryKey(one), one]));
    const found = [...(await inPatches(holdings)), ...(await kept(holdings))];
    for (const release of releases.values()) found.push(...(await inRelease(holdings, release)));
    return found.map((one) => ({ stack, ...one }));
  });
}

async function inRelease(holdings: Holdings, { namespace, name }: ReleaseInput): Promise<Found[]> {
  const history = await holdings.history({ namespace, name });
  const entry = holdings.ledger.entryOf({ namespace, name });
  const declared = holdings.own.find(({ id }) => id === entry?.id);
  const construct = declared?.path;
  if (!history) return [{ state: "stuck", construct, namespace, name, note: "Helm has no record of it" }];
  const { latest, current } = history;
  const found: Found[] = [];
  if (latest.status !== "deployed") {
    found.push({
      state: "stuck",
      construct,
      namespace,
      name,
      note: `revision ${latest.stored.version} is ${latest.status}`,
    });
  }
  // The program does not look after a `helm_release` that is neither a chart's nor a manifest's.
  if (current.status !== "deployed" || !entry) return found;

  // Only the code that was deployed can tell that a release holds no secret.
  const isOpen = declared && !declared.holdsSecrets && declared.fingerprint === current.stamp?.fingerprint;
  await inParallel(current.docs, async (doc) => {
    const drift = await driftOf(holdings.session, history, doc);
    if (!drift) return;
    found.push({
      state: drift.refusal ? "unknown" : drift.live ? "edited" : "deleted",
      construct,
      kind: groupKind(doc),
      namespace: drift.namespace,
      name: doc.metadata.name,
      fields:
        drift.fields.length === 0 ? undefined : isOpen && doc.kind !== "Secret" ? drift.fields : drift.fields.map(hide),
      note: whyNotRepaired(drift),
    });
  });
  return found;
}

async function inPatches({ session, ledger }: Holdings): Promise<Found[]> {
  const found: Found[] = [];
  for (const { content } of await insist(() => PatchRecord.all(session))) {
    const ours = content.fields.filter(({ stackId }) => stackId === ledger.stackId);
    if (ours.length === 0) continue;
    const { apiVersion, kind, namespace, name } = content.target;
    const object = (await insist(() => liveTarget(session, content.target)))?.object;
    for (const construct of new Set(ours.map((field) => field.construct))) {
      const fields = ours
        .filter((field) => field.construct === construct && !holds(object, field))
        .map(({ path, value, secret }) => {
          const drift = { field: fieldName(path), deployed: value, live: valueAt(object, path) };
          return secret ? hide(drift) : drift;
        });
      const where = { construct, kind: groupKind({ apiVersion, kind }), namespace, name };
      if (!object) found.push({ ...where, state: "deleted", note: "a Patch does not create it" });
      else if (fields.length > 0) found.push({ ...where, state: "edited", fields });
    }
  }
  return found;
}

async function kept(holdings: Holdings): Promise<Found[]> {
  const items = await findOrphans(holdings, { mode: "destroy" });
  return items
    .filter((item) => !holdings.declarersOf(item).length)
    .map((item) => {
      const note = `no release holds it. To delete it: ${deleteCommand(item)}`;
      return { state: "kept", kind: kindOf(item), namespace: item.namespace, name: item.name, note };
    });
}

function hide({ field }: FieldDrift): FieldDrift {
  return { field, hidden: true };
}
