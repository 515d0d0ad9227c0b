/**
 * What has left a release stays while any chart that may want it is yet to be rendered. But no chart can have it as it
 * is, if it holds a port, an address or a host name that today's code gives to another object.
 */
import { isDeepStrictEqual } from "node:util";
import { intersection } from "es-toolkit/array";
import { stringsIn } from "../../protocol/json";
import { inParallel } from "../cluster/calls";
import { groupKind, Item, kindOf } from "../cluster/item";
import { ApiError } from "../errors";
import { DEFINITION } from "../gate/kinds";
import { KubeObject } from "../kube/types";
import { isWorkload } from "../operators/operator";
import type { PodSpec } from "../teardown/scheduling";
import { apply } from "./apply";
import { Doc } from "./documents";
import { progressOf } from "./dropped";
import { Rendering } from "./ownership";
import { pruneEarly } from "./prune";
import { readRendered, RunFile } from "./run-file";

const CLAIMS_ONE = /\b(\w*[nN]odePort|clusterIP)"?\s*:\s*"?\d|\bhost(name)?s?"?\s*:/;
const CLAIM = /^(\w*[nN]odePort|clusterIPs?|host(name)?s?)$/;
const IS_TAKEN = /already|duplicate|conflict|in use|unique/i;
const HOLDER = /(?<=[\s"'])[a-z\d-]+\/[a-z\d.-]*[a-z\d]/g;

/** Something that a document wants, and that only one object can have. */
interface Conflict {
  mayBeWith(item: Item): boolean;
  isWith(live: KubeObject): boolean;
}

interface Pod extends PodSpec {
  readonly hostNetwork?: boolean;
  readonly containers?: {
    ports?: { containerPort?: number; hostPort?: number; hostIP?: string; protocol?: string }[];
  }[];
}

/** Removes the left-over objects that no chart can want, before they hold up `docs`, which are new or changed. */
export async function clearTheWay(rendering: Rendering, docs: Doc[], run: RunFile): Promise<void> {
  const { stack, declared, namespace } = rendering;
  const { fingerprint } = declared;
  if (!run.leftBehind && !readRendered(stack.id).some((one) => one.drops && one.fingerprint !== fingerprint)) return;
  const progress = await progressOf(stack, run);
  // The last chart to be rendered leaves no doubt about any of them.
  if (progress.unrendered.length === 0 && run.unrendered?.includes(fingerprint))
    return void (await pruneEarly(stack, progress));

  // A refusal names only the first conflict.
  for (let hasRemoved = true; hasRemoved;) {
    const conflicts = [...docs.flatMap(onNodes), ...(await refused(rendering, docs))];
    const isInTheWay = async (item: Item): Promise<boolean> => {
      const likely = conflicts.filter((one) => one.mayBeWith(item));
      const live = likely.length > 0 && (await stack.live({ ...item.resource, metadata: item }, namespace));
      return !!live && likely.some((one) => one.isWith(live.object));
    };
    hasRemoved = conflicts.length > 0 && (await pruneEarly(stack, progress, isInTheWay));
  }
}

/** Those that the API server or a webhook names in a dry run. */
async function refused({ stack, namespace }: Rendering, docs: Doc[]): Promise<Conflict[]> {
  const claimants = docs.filter((doc) => doc.object.spec && groupKind(doc) !== DEFINITION && CLAIMS_ONE.test(doc.text));
  const conflicts: Conflict[] = [];
  await inParallel(claimants, async (doc) => {
    const refusal = await apply(stack.session, doc, namespace, { dryRun: "All" }).catch((error: unknown) => error);
    if (!(refusal instanceof ApiError)) return;
    const values = takenIn(refusal.message, doc);
    if (values.length === 0) return;
    // Several objects may share a host name, each with its own paths.
    const holders: string[] | null = refusal.message.match(HOLDER);
    conflicts.push({
      mayBeWith: (item) =>
        kindOf(item) === groupKind(doc) && holders?.includes(`${item.namespace}/${item.name}`) !== false,
      isWith: ({ spec }) => intersection(claimsIn(spec), values).length > 0,
    });
  });
  return conflicts;
}

/** Nothing refuses a host port that is taken. Two workloads for the same nodes cannot avoid each other if one is on all of them. */
function onNodes(doc: Doc): Conflict[] {
  const podOf = ({ spec }: KubeObject): Pod => (spec as { template?: { spec?: Pod } })?.template?.spec ?? {};
  const nodesOf = ({ nodeName, nodeSelector, affinity }: Pod): unknown[] => [
    nodeName || undefined,
    { ...nodeSelector },
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? undefined,
  ];
  const pod = podOf(doc.object);
  if (!isWorkload(doc) || hostPortsOf(pod).length === 0) return [];
  const isWith = (live: KubeObject): boolean =>
    isDeepStrictEqual(nodesOf(podOf(live)), nodesOf(pod)) &&
    intersection(hostPortsOf(podOf(live)), hostPortsOf(pod)).length > 0;
  return [
    { mayBeWith: ({ resource }) => isWorkload(resource) && [doc.kind, resource.kind].includes("DaemonSet"), isWith },
  ];
}

function hostPortsOf({ containers, hostNetwork }: Pod): string[] {
  return (containers ?? [])
    .flatMap(({ ports }) => ports ?? [])
    .flatMap(({ containerPort, hostPort, hostIP, protocol }) => {
      const port = hostPort || (hostNetwork && containerPort);
      return port ? `${hostIP ?? ""}:${port}/${protocol || "TCP"}` : [];
    });
}

/** The ports, addresses and host names of a document that a refusal says are taken. */
function takenIn(message: string, { object }: Doc): string[] {
  const words: string[] = (IS_TAKEN.test(message) && message.match(/[\w*][\w.-]*\w/g)) || [];
  return claimsIn(object.spec).filter((value) => /^\d{4,}$|\./.test(value) && words.includes(value));
}

/** What only one object can have. The same number as a Service's own port, for one, is no conflict. */
function claimsIn(value: unknown): string[] {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.flatMap(([key, item]) => (CLAIM.test(key) ? stringsIn(item) : claimsIn(item)));
}
