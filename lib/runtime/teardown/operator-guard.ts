import type { OperatorGuardInput } from "../../protocol/input";
import { Session } from "../cluster/session";
import { isSkipped } from "../cluster/skip";
import { isSameRelease } from "../kube/helm";
import { Stack } from "../releases/stack";
import { beforeOperatorsGo, releasesIn } from "../releases/uninstall";
import { DrainContext } from "./context";

/** `operator-guard` */
export async function run(input: OperatorGuardInput): Promise<void> {
  const subject = `guard of the release ${input.release.namespace}/${input.release.name}`;
  if (!isSkipped(`the ${subject}`, input.cluster))
    await guardOperator(await Session.open(`The ${subject}`, input), input);
}

export async function guardOperator(session: Session, { release, stage, drain }: OperatorGuardInput): Promise<void> {
  const stack = (await Stack.open(session))!;
  const plain = (await stack.history(release))?.stamp ? [] : [release];
  const releases = (await releasesIn(stack, stage)).filter(({ history }) => isSameRelease(history, release));
  await beforeOperatorsGo(stack, releases, plain, {
    certain: true,
    plain,
    drain: drain && new DrainContext(session, drain),
  });
}
