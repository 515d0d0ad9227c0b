/** Deletes what a cancelled create left. Only what has this deployment's random ID, and was never put to use. */
import type { EksStraysInput } from "../../program/eks-input";
import { Failure } from "../errors";
import { log, some } from "../output";
import { Waiter } from "../wait";
import { type Kind, KINDS } from "./stray-kinds";
import { AwsCli, AwsRefusal } from "./sweep-cli";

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

async function find(kind: Kind, cli: AwsCli, input: EksStraysInput, waiter: Waiter): Promise<Found[]> {
  const names = await waiter
    .retry("AWS", () => kind.list(cli, input.id))
    .catch((error: unknown) => {
      // Nothing is known to be lost, and few deployers may list every kind.
      if (error instanceof AwsRefusal && error.denied) return [];
      throw error;
    });
  const found: Found[] = [];
  for (const name of names) {
    try {
      found.push({ kind, name, used: await waiter.retry("AWS", () => kind.isUsed(cli, name, input.clusterName)) });
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }
  return found;
}

async function sweep(input: EksStraysInput): Promise<void> {
  const waiter = new Waiter("The search for strays", input.timeoutSeconds);
  const cli = await waiter.retry("AWS", () => AwsCli.signIn(input.aws));
  const found = (await Promise.all(KINDS.map((kind) => find(kind, cli, input, waiter)))).flat();
  // After a whole destroy none is in use. Otherwise this is a `-replace`, or somebody keeps things that have left state.
  const used = found.filter((one) => one.used);
  if (used.length > 0) return log(`Warning: no stray is deleted, because of the use of ${some(used.map(label))}.`);

  for (const one of found) {
    try {
      await waiter.retry("AWS", () => one.kind.remove(cli, one.name));
      log(`Deleted ${label(one)}, which had no state.`);
    } catch (error) {
      if (!isGone(error)) warn(`${label(one)} stays.`, error);
    }
  }
}

/** A stray costs nothing, so no failure here stops a destroy. */
export async function run(input: EksStraysInput): Promise<void> {
  if (!UUID.test(input.id)) return log("Warning: this step has no ID, so it looks for no strays.");
  await sweep(input).catch((error: unknown) => warn("could not look for strays.", error));
}
