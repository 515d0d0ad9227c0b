import { setTimeout as sleep } from "node:timers/promises";
import type { ReleaseInput } from "../../protocol/input";
import { inParallel } from "../cluster/calls";
import type { Session } from "../cluster/session";
import { Failure, ignoreForbidden } from "../errors";
import { readRelease } from "../kube/helm";
import { objectsIn } from "../releases/documents";
import type { KubeObject } from "../kube/types";
import { log, some } from "../output";
import { Places, readPlaces } from "./places";
import { obstacle, PodSpec } from "./scheduling";

/** For a node that is starting, or has lost touch for a moment. */
const NODE_WAIT_MS = 60_000;

interface HookPod {
  readonly name: string;
  readonly spec: PodSpec;
}

/** Helm would wait out its whole timeout on a delete hook that no node can take, and then not say why. */
export async function checkDeleteHooks(session: Session, releases: ReleaseInput[]): Promise<void> {
  const hooks: HookPod[] = [];
  await inParallel(releases, async (release) =>
    hooks.push(...(await session.waiter.retry(`the release ${release.name}`, () => hookPods(session, release)))),
  );
  if (hooks.length === 0) return;

  const deadline = performance.now() + Math.min(NODE_WAIT_MS, session.waiter.remainingMs / 2);
  for (;;) {
    const places = await session.waiter.retry("the list of nodes", () => visiblePlaces(session));
    if (!places) return log("Delete hooks were not checked, as this identity may not list nodes.");
    const stuck = hooks.filter(({ spec }) => !canRun(spec, places));
    if (stuck.length === 0) return;
    const problem = stuck
      .map((hook) => `No Ready node can take ${hook.name}: ${reasons(hook.spec, places)}.`)
      .join("\n");
    if (places.opaque)
      return log(`${problem}\nGoing on, as ${places.opaque} may launch one. If Helm times out, this is why.`);
    if (session.preview) return session.preview.block(problem);
    if (places.nodes.every(({ ready }) => ready) || performance.now() > deadline) {
      throw new Failure(
        problem,
        "Give the hook a toleration or another node selector in the chart's values, or set hooks: false on the chart, and deploy. Or add a node that fits. Then destroy again.",
      );
    }
    await sleep(1000);
  }
}

async function hookPods({ client }: Session, input: ReleaseInput): Promise<HookPod[]> {
  const pods: HookPod[] = [];
  for (const { events, manifest } of (await readRelease(client, input))?.hooks ?? []) {
    const event = events.find((one) => one === "pre-delete" || one === "post-delete");
    if (!event) continue;
    for (const { kind, metadata, spec } of objectsIn<KubeObject<PodSpec & { template?: { spec?: PodSpec } }>>(
      manifest,
      ["Job", "Pod"],
    )) {
      const name = `the ${event} hook ${kind} ${metadata.name} of the release ${input.namespace}/${input.name}`;
      pods.push({ name, spec: (kind === "Job" ? spec?.template?.spec : spec) ?? {} });
    }
  }
  return pods;
}

function visiblePlaces(session: Session): Promise<Places | undefined> {
  return readPlaces(session).catch(ignoreForbidden);
}

function canRun(pod: PodSpec, { nodes, pools }: Places): boolean {
  return [...nodes.filter(({ ready }) => ready), ...pools].some((place) => !obstacle(pod, place));
}

function reasons(pod: PodSpec, { nodes, pools }: Places): string {
  const all = [
    ...nodes.map((node) => `node ${node.name} ${node.ready ? obstacle(pod, node) : "is not Ready"}`),
    ...pools.map((pool) => `NodePool ${pool.pool} ${obstacle(pod, pool)}`),
  ];
  return all.length > 0 ? some(all, 5, "; ") : "the cluster has no nodes";
}
