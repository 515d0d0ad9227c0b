import type { OperatorGuardInput } from "../../protocol/input";
import { Session } from "../cluster/session";
import { isSkipped } from "../cluster/skip";
import { Holdings } from "../releases/holdings";
import { beforeOperatorsGo } from "../releases/uninstall";
import { DrainContext } from "./context";

/** `operator-guard` */
export async function run(input: OperatorGuardInput): Promise<void> {
  const subject = `guard of the release ${input.release.namespace}/${input.release.name}`;
  if (!isSkipped(`the ${subject}`, input.cluster))
    await guardOperator(await Session.open(`The ${subject}`, input), input);
}

export async function guardOperator(session: Session, { release, drain }: OperatorGuardInput): Promise<void> {
  await beforeOperatorsGo((await Holdings.open(session))!, [release], drain && new DrainContext(session, drain));
}
