/** Keeps an operator running for as long as an object needs it to remove a finalizer. */
import { deleteCommand, describe, Item } from "../cluster/item";
import { Remover, Target } from "../cluster/remover";
import { isSkipped, skipWith } from "../cluster/skip";
import { Failure } from "../errors";
import { Gate } from "../gate/gate";
import { isHarmless } from "../gate/kinds";
import { releaseOf, stackOf } from "../gate/marks";
import { Holdings, Intent } from "../releases/holdings";
import { DrainContext } from "../teardown/context";
import { drainGitOps } from "../teardown/gitops";
import { Dependent, OperatedKinds } from "./kinds";
import { isSameRelease, Operator } from "./operator";

/** The garbage collector, an operator or Terraform itself may be just about to delete what remains. */
const GRACE_MS = 5_000;
const LISTED = 20;

/** Deletes what depends on the operators, as far as the gate permits. Throws if anything remains. */
export async function outlive(
  holdings: Holdings,
  operators: Operator[],
  intent: Intent,
  drain?: DrainContext,
): Promise<void> {
  const { session } = holdings;
  const going = await thoseThatGo(holdings, await stillNeeded(holdings, operators), intent);
  const needed = going.map(labelOf);
  const skipped = going.filter((operator) => isWaived(holdings, operator)).map(labelOf);
  if (skipped.length === needed.length) return;

  if (intent.mode !== "destroy") drain = undefined;
  // What it suspends stays on purpose, with its finalizer.
  if (drain) await drainGitOps(drain);
  const kinds = new OperatedKinds(holdings, going);
  const isUninstalled = (item: Item): boolean =>
    going.some((one) => isPlain(one) && isSameRelease(one, releaseOf(item)));
  const gates = await holdings.gates({ ...intent, certain: true, isUninstalled });
  const judge = async (item: Dependent, gate: Gate): Promise<Dependent & Target> => {
    if (item.deleting) return { ...item, action: "wait" };
    const verdict = await (stackOf(item) || isUninstalled(item) || !drain
      ? gate.judge(item)
      : isHarmless(item, drain.harmlessKinds)
        ? drain.gate().judge(item)
        : ({ action: "keep", reason: "it is not this app's, and its kind is not known to be harmless" } as const));
    return verdict.action === "keep" ? { ...item, action: "wait", note: verdict.reason } : { ...item, ...verdict };
  };

  let blocking: Dependent[] = [];
  let lastProgress = performance.now();
  await new Remover(session, "the library").remove(`the objects that need ${needed.join(" or ")}`, async () => {
    const gate = gates();
    const targets: (Dependent & Target)[] = [];
    for (const item of await kinds.dependents()) {
      const isSpared = drain?.left.has(item.uid) || item.operators.every((one) => skipped.includes(labelOf(one)));
      if (!isSpared) targets.push(await judge(item, gate));
    }
    blocking = targets.filter(({ action, deleting }) => action === "wait" && !deleting);
    if (blocking.length < targets.length) lastProgress = performance.now();
    return performance.now() - lastProgress > GRACE_MS ? [] : targets;
  });
  for (const item of blocking)
    session.preview?.record("block", item, `it needs the release ${labelOf(item.operators[0])}, and ${item.note}`);
  if (blocking.length > 0 && !session.preview) throw refusal(blocking);
}

/** The operators that some object needs. */
export async function stillNeeded(holdings: Holdings, operators: Operator[]): Promise<Operator[]> {
  const inferred = operators.filter((operator) => !holdings.declarationOf(operator)?.uninferred);
  if (inferred.length === 0) return [];
  const kinds = new OperatedKinds(holdings, inferred);
  const dependents = await holdings.session.waiter.retry("the holders of finalizers", () => kinds.dependents());
  return [...new Set(dependents.flatMap((dependent) => dependent.operators))];
}

/** One that the gate keeps, as when it may only be getting a new name, needs no holding back. */
async function thoseThatGo(holdings: Holdings, operators: Operator[], intent: Intent): Promise<Operator[]> {
  if (operators.length === 0) return [];
  const gate = (await holdings.gates(intent))();
  const going: Operator[] = [];
  for (const operator of operators) {
    const verdicts = await holdings.session.waiter.retry("its pods", () =>
      Promise.all(operator.workloads.map((workload) => gate.judge(workload))),
    );
    if (isPlain(operator) || verdicts.some(({ action }) => action !== "keep")) going.push(operator);
  }
  return going;
}

/** The user may name the release, its construct, or the controller around that. */
function isWaived({ session, ledger }: Holdings, operator: Operator): boolean {
  const parts = ledger.entryOf(operator)?.path?.split("/") ?? [];
  const paths = parts.slice(1).map((_, index) => parts.slice(0, index + 2).join("/"));
  return isSkipped(`the guard of the release ${labelOf(operator)}`, session.cluster, labelOf(operator), ...paths);
}

/** A plain `helm_release` has no stamps, and Helm asks nobody before it deletes its objects. */
function isPlain({ workloads }: Operator): boolean {
  return !workloads.some(stackOf);
}

function labelOf({ namespace, name }: Operator): string {
  return `${namespace}/${name}`;
}

function refusal(blocking: Dependent[]): Failure {
  const labels = [...new Set(blocking.flatMap(({ operators }) => operators.map(labelOf)))];
  const lines = blocking.slice(0, LISTED).map((item) => `- ${describe(item)}. To delete it: ${deleteCommand(item)}`);
  if (blocking.length > LISTED) lines.push(`- and ${blocking.length - LISTED} more`);
  return new Failure(
    `The release ${labels.join(" and ")} keeps running, as only it can remove the finalizers of these objects:\n${lines.join("\n")}`,
    [
      "Delete them while it runs, and run the same command again. A destroy that drains deletes the kinds in drain.harmlessKinds by itself.",
      `To remove the release all the same, and leave them as they are, set ${skipWith(labels.join(","))}.`,
    ].join("\n"),
  );
}
