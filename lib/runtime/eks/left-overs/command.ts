/** Deletes what a cancelled create left. Only what has this deployment's random ID, and was never put to use. */
import type { EksLeftOversInput } from "../../../protocol/eks-input";
import { Failure } from "../../errors";
import { objectionInCloud } from "../../gate/gate";
import { thisRun } from "../../gate/whole-destroy";
import { log, some } from "../../output";
import { Waiter } from "../../wait";
import { type Aws, AwsCli, AwsRefusal, retrying } from "../aws-cli";
import { tagMap } from "../sweep-owners";
import { KEYS } from "./keys";
import type { Kind } from "./kind";
import { NAMED_KINDS } from "./named";
import { NETWORK_KINDS } from "./network";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

interface Found {
  readonly kind: Kind;
  readonly name: string;
  readonly used: boolean;
}

const label = ({ kind, name }: Found): string => `the ${kind.noun} ${name}`;

/** Lists go on showing what Terraform has just deleted. */
function isGone(error: unknown): boolean {
  return error instanceof AwsRefusal && /NoSuchEntity|NotFound|NonExistent|DoesNotExist/.test(error.code);
}

function warn(what: string, error: unknown): void {
  log(`Warning: ${what} ${error instanceof Failure ? error.problem : (error as Error).message}`);
}

async function find(kind: Kind, cli: Aws, input: EksLeftOversInput): Promise<Found[]> {
  const names = await kind.list(cli, input).catch((error: unknown) => {
    // Nothing is known to be lost, and few deployers may list every kind.
    if (error instanceof AwsRefusal && error.denied) return [];
    throw error;
  });
  const found: Found[] = [];
  for (const name of names) {
    try {
      found.push({ kind, name, used: await kind.isUsed(cli, name, input) });
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }
  return found;
}

async function removeUnused(input: EksLeftOversInput): Promise<void> {
  const waiter = new Waiter("The search for left-overs", input.timeoutSeconds);
  const cli = retrying(await waiter.retry("AWS", () => AwsCli.signIn(input.aws)), waiter);
  const kinds = [...NAMED_KINDS, ...NETWORK_KINDS, KEYS];
  const found = (await Promise.all(kinds.map((kind) => find(kind, cli, input)))).flat();
  // After a whole destroy none is in use. Otherwise this is a `-replace`, or somebody keeps things that have left state.
  const used = found.filter((one) => one.used);
  if (used.length > 0)
    return log(`Warning: nothing that is left over is deleted, because of the use of ${some(used.map(label))}.`);

  // No cluster is left to hold a permit, so only Terraform's command line can show that this is a part of a destroy.
  const { mode, targets = [] } = thisRun().command ?? {};
  const permitted = input.deleteLeftOvers === true && mode !== "apply" && targets.length === 0;
  for (const one of found) {
    try {
      const { kind, name } = one;
      const objection = kind.remove
        ? objectionInCloud(permitted, tagMap(await kind.tagsOf?.(cli, name)))
        : "it may have been kept on purpose";
      if (objection)
        log(`Warning: ${label(one)} has no state, and stays, because ${objection}. Delete it unless it is needed.`);
      else await kind.remove!(cli, name).then(() => log(`Deleted ${label(one)}, which had no state.`));
    } catch (error) {
      if (!isGone(error)) warn(`${label(one)} stays.`, error);
    }
  }
}

/** A left-over costs little, so no failure here stops a destroy. */
export async function run(input: EksLeftOversInput): Promise<void> {
  if (!UUID.test(input.id)) return log("Warning: this step has no ID, so it looks for no left-overs.");
  await removeUnused(input).catch((error: unknown) => warn("could not look for left-overs.", error));
}
