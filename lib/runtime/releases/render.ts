import { execFileSync } from "node:child_process";
import { text } from "node:stream/consumers";
import { Session } from "../cluster/session";
import { Failure } from "../errors";
import { muteLog } from "../output";
import { processOf } from "../terraform-run";
import { admit } from "./admit";
import { readDocs } from "./documents";
import { readHandOff } from "./hand-off";
import { Holdings } from "./holdings";
import { readInventories } from "./inventory";
import { Stamp, stampDoc, writeManifest } from "./stamp";

/** The manifest chart says which release it is in, as only Terraform's state knows a manifest's name. */
const NAMED = /^# kube-lifecycle release (\S+)\/(\S+)$/m;

/** `render`: Helm's post-renderer, which stamps a manifest. `chained` is a post-renderer of the user's, and runs first. */
export async function run([stackId, fingerprint, givenNamespace, givenName, ...chained]: string[]): Promise<void> {
  // Standard output is the manifest.
  muteLog();
  const rendered = await text(process.stdin);
  const [inventory, declared] =
    Object.values(readInventories())
      .flatMap((one) => one.releases.map((release) => [one, release] as const))
      .find(([{ stack }, release]) => release.fingerprint === fingerprint && release.stack === stack) ?? [];
  if (!inventory || !declared) {
    throw new Failure("The app was synthesized again after this plan was made. Nothing was changed.", "Deploy again.");
  }
  const [, namespace = givenNamespace, name = givenName] = (!declared.chart && NAMED.exec(rendered)) || [];
  const options = { input: rendered, encoding: "utf8", maxBuffer: Infinity } as const;
  const manifest = chained.length > 0 ? execFileSync(chained[0], chained.slice(1), options) : rendered;

  const { id, stage, chart } = declared;
  const stamp: Stamp = {
    stackId,
    stack: inventory.stack,
    id,
    stage,
    fingerprint,
    chart,
    process: processOf(process.ppid)?.id,
  };
  let docs = readDocs(manifest).map((doc) => stampDoc(doc, namespace, stamp));
  const input = readHandOff(stackId);
  if (input) {
    const session = await Session.open(declared.path, { ...input, timeoutSeconds: declared.timeoutSeconds });
    const holdings = (await Holdings.open(session))!;
    const history = await holdings.history({ namespace, name });
    const own = holdings.own.find((release) => release.fingerprint === fingerprint)!;
    docs = await admit({ holdings, declared: own, history, namespace, name }, docs, rendered).catch(
      (error: unknown) => {
        throw error instanceof Failure ? new Failure(`[${declared.path}] ${error.problem}`, error.remedy) : error;
      },
    );
  }
  process.stdout.write(writeManifest(stamp, docs));
}
