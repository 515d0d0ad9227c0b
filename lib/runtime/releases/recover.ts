/** Brings Helm's records back to where an upgrade can start from. */
import { LEDGER } from "../../protocol/release-input";
import { insist } from "../cluster/calls";
import { groupOf } from "../cluster/item";
import { Session } from "../cluster/session";
import { HELM_POLICY, Retention, RETENTION } from "../gate/marks";
import { log } from "../output";
import { isRunning } from "../terraform-run";
import { parseYaml } from "../yaml";
import { resumeAggregating } from "./aggregation";
import { Doc, marked, withField } from "./documents";
import { History, Revision } from "./history";
import { Holdings } from "./holdings";
import { UNFINISHED } from "./ledger";
import { retained } from "./stamp";

/** Helm's own default, for a command that somebody runs by hand. */
const HELM_TIMEOUT_SECONDS = 300;
/** An atomic upgrade starts its rollback at once. */
const AT_ONCE_SECONDS = 5;

const isBusy = ({ status }: Revision): boolean => status.startsWith("pending-") || status === "uninstalling";

function changedAt({ secret: { metadata } }: Revision): number {
  return Number(metadata.labels?.modifiedAt ?? metadata.labels?.createdAt ?? 0);
}

/** Waits for as long as another run may be working on the release. Returns it as it is then. */
export async function untilIdle(holdings: Holdings, first: History): Promise<History | undefined> {
  const { session } = holdings;
  let history: History | undefined = first;
  await session.waiter.until(async () => {
    const why = history && isBusy(history.latest) && (await whyStillBusy(holdings, history));
    if (!why) return [];
    history = await History.read(session, first);
    return [{ what: `the release ${first}: ${why}`, remedy: "Let that run end, or stop it." }];
  });
  return history;
}

async function whyStillBusy(holdings: Holdings, history: History): Promise<string | undefined> {
  const { latest, secrets } = history;
  const before = latest.status === "pending-rollback" && secrets[1] ? await history.revision(secrets[1]) : undefined;
  // A rollback and an uninstall carry the stamp of an earlier run.
  const started = before ? changedAt(latest) - changedAt(before) <= AT_ONCE_SECONDS && before : latest;
  const stamp = started ? started.stamp : undefined;
  const ours = latest.status !== "uninstalling" || holdings.ledger.data[LEDGER.stage + stamp?.stage] === UNFINISHED;
  const running = ours && stamp?.process ? isRunning(stamp.process) : undefined;
  if (running !== undefined) return running ? `it is ${latest.status}, and another run is working on it` : undefined;

  const timeout = holdings.heirOf(history)?.timeoutSeconds ?? 2 * HELM_TIMEOUT_SECONDS;
  const left = changedAt(latest) + Math.max(timeout, stamp && ours ? 0 : HELM_TIMEOUT_SECONDS) - Date.now() / 1000;
  return left > 0 ? `it is ${latest.status}, and counts as abandoned once Helm's timeout has passed` : undefined;
}

export async function recover(holdings: Holdings, found: History): Promise<void> {
  const history = await untilIdle(holdings, found);
  if (!history) return;
  if (holdings.ledger.entryOf(history)?.fresh && !history.wasEverDeployed) {
    log(`The first install of ${history} never finished. It starts again, and keeps the objects that are there.`);
    return history.remove();
  }
  if (isBusy(history.latest)) {
    log(
      `The release ${history} was left ${history.latest.status} by a run that has ended. It is marked as failed, and upgraded.`,
    );
    await history.latest.save({ status: "failed" });
  }
  for (const revision of history.revisions) {
    const docs = await Promise.all(revision.docs.map((doc) => served(holdings.session, keptAgain(doc))));
    await revision.save({ docs: docs.filter((doc) => doc !== undefined) });
  }
  await resumeAggregating(holdings, history);
}

/** After all releases. Helm reports an install as a success even if it then fails to write that down. */
export async function recordInstalls(holdings: Holdings): Promise<void> {
  for (const history of await holdings.installed()) {
    const { status, stamp } = history.latest;
    if (status !== "pending-install" || stamp?.stackId !== holdings.ledger.stackId || !holdings.isInCode(stamp))
      continue;
    log(`Helm installed ${history}, but could not record that. Until its next upgrade, it may lack its delete hooks.`);
    await history.latest.save({ status: "deployed" });
    holdings.forgetHistories();
  }
}

/** After an uninstall that was prepared, and never came. */
function keptAgain(doc: Doc): Doc {
  const { [RETENTION]: retention, [HELM_POLICY]: policy } = doc.metadata.annotations ?? {};
  return retention && !policy ? marked(doc, retained(retention as Retention)) : doc;
}

/** Helm refuses to upgrade from a manifest that names an API which has gone. */
async function served({ client: { discovery } }: Session, doc: Doc): Promise<Doc | undefined> {
  if (await insist(() => discovery.byVersion(doc.apiVersion, doc.kind))) return doc;
  const resource = await insist(() => discovery.byGroup(groupOf(doc.apiVersion), doc.kind));
  return resource && withField(doc, "apiVersion", resource.apiVersion);
}

/** The same ahead of time, for the other releases with objects of a version that these CRDs are about to withdraw. */
export async function followDefinitions(holdings: Holdings, definitions: Doc[]): Promise<void> {
  type Spec = { group: string; names: { kind: string }; versions?: { name: string; served?: boolean }[] };
  const specs = definitions.map(({ text }) => (parseYaml(text, "A CRD") as { spec?: Spec }).spec);
  const followed = (doc: Doc): Doc => {
    const [group, version] = doc.apiVersion.split("/");
    const spec = specs.find((one) => one?.group === group && one.names?.kind === doc.kind);
    const names = spec?.versions?.filter((one) => one.served).map(({ name }) => name) ?? [];
    return names.length === 0 || names.includes(version)
      ? doc
      : withField(doc, "apiVersion", `${group}/${names.at(-1)}`);
  };
  const stackIds = await holdings.stackIds();
  for (const { current, latest } of await holdings.installed()) {
    if (stackIds.includes(current.stamp?.stackId ?? "") && !isBusy(latest))
      await current.save({ docs: current.docs.map(followed) });
  }
}
