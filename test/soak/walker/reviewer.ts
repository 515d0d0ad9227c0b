/** Compares what `kube-lifecycle diff` says with what the deploy after it does. */
import type { KubeObject, RunResult } from "../../sandbox";
import { diffOf, linesOf } from "../../e2e/edits/cli";
import { VALUE } from "./model";
import type { World } from "./world";

/** Returns the check to make after the deploy, which says whether there was a diff to compare. */
export async function review(world: World): Promise<(result: RunResult) => Promise<boolean>> {
  const changes = await diffOf(world.app);
  const before = await installed(world);
  return async ({ exitCode }) => {
    const blocked = changes.find(({ action }) => action === "block");
    if (blocked && exitCode === 0) throw new Error(`The deploy passed, but the diff said: ${blocked.reason}`);
    if (exitCode !== 0 || changes.some(({ action }) => action === "unknown")) return false;

    const after = await installed(world);
    const said = linesOf(changes.filter(({ reason }) => !reason?.startsWith("it goes with")));
    const done = [...new Set([...before.keys(), ...after.keys()])].flatMap((name) => {
      const action = actionBetween(before.get(name), after.get(name));
      // Not all that is kept gets a mark.
      return action ? `${action} ${name}` : said.filter((line) => line === `keep ${name}`);
    });
    if (String(done.sort()) === String(said)) return true;
    throw new Error(`The diff said:\n${said.join("\n")}\nThe deploy did:\n${done.join("\n")}`);
  };
}

function actionBetween(old: KubeObject, now: KubeObject): string | undefined {
  if (!old || !now) return old ? "delete" : "create";
  if (old.metadata.uid !== now.metadata.uid) return "recreate";
  const [was, is] = [old, now].map(({ metadata }) => metadata.annotations);
  const [wasKept, isKept] = [was, is].map((marks) => marks["kube-lifecycle/retention"] === "dropped");
  if (isKept) return wasKept ? undefined : "keep";
  if (
    wasKept ||
    ["name", "namespace"].some((key) => was[`meta.helm.sh/release-${key}`] !== is[`meta.helm.sh/release-${key}`])
  )
    return "move";
  const contentOf = (one: KubeObject) => JSON.stringify([one.metadata.annotations[VALUE], one.spec?.versions]);
  return contentOf(old) === contentOf(now) ? undefined : "change";
}

/** The objects that a release has installed, by kind and name. An upgrade by hand takes the library's marks off. */
async function installed({ site: { kube } }: World): Promise<Map<string, KubeObject>> {
  const found = new Map<string, KubeObject>();
  const { groups } = await kube.api.get("/apis");
  for (const base of ["/api/v1", ...groups.map(({ preferredVersion }) => `/apis/${preferredVersion.groupVersion}`)]) {
    const { resources = [] } = (await kube.api.get(base)) ?? {};
    for (const { name: plural, kind } of resources.filter(({ verbs }) => verbs.includes("watch"))) {
      for (const one of await kube.api.list(`${base}/${plural}?labelSelector=app.kubernetes.io/managed-by=Helm`)) {
        const { name, namespace, annotations, ownerReferences, deletionTimestamp } = one.metadata;
        // Controllers copy labels and annotations.
        const isOwn = annotations?.["meta.helm.sh/release-name"] && !ownerReferences;
        if (isOwn && !deletionTimestamp) found.set(`${kind} ${namespace ? `${namespace}/` : ""}${name}`, one);
      }
    }
  }
  return found;
}
