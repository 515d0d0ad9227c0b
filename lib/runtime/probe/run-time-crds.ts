/** An operator that registers its own CRDs shows it in its roles: it may create CRDs, and names their API groups. */
import { isCustomGroup } from "../cluster/item";
import type { KubeClient } from "../kube/client";
import { Release } from "../kube/helm";
import { objectsIn } from "../releases/documents";
import { log } from "../output";
import type { Check } from "./check";

/** It may have that permission for a feature that is switched off, so the wait is short and never fails. */
const PATIENCE_MS = 45_000;

interface Role {
  readonly rules?: { apiGroups?: string[]; resources?: string[]; verbs?: string[] }[];
}

export function runTimeGroups({ manifest }: Release): string[] {
  const rules = objectsIn<Role>(manifest, ["ClusterRole"]).flatMap((role) => role.rules ?? []);
  const registers = rules.some(
    ({ resources, verbs }) =>
      resources?.includes("customresourcedefinitions") && verbs?.some((verb) => verb === "create" || verb === "*"),
  );
  return registers ? [...new Set(rules.flatMap(({ apiGroups }) => apiGroups ?? []).filter(isCustomGroup))] : [];
}

/** Passes once one of the groups is served. `isRunning` says whether its time has begun. */
export function runTimeCrdsCheck(client: KubeClient, groups: string[], isRunning: Check): Check {
  let since: number | undefined;
  return async () => {
    const versions = await Promise.all(groups.map((group) => client.discovery.versions(group)));
    if (groups.length === 0 || versions.flat().length > 0) return [];
    if ((await isRunning()).length === 0) since ??= performance.now();
    const what = `the CRDs of ${groups.join(" or ")}, which an operator may register as it starts`;
    if (performance.now() - (since ?? Infinity) < PATIENCE_MS) return [{ what }];
    log(`No longer waiting for ${what}.`);
    groups = [];
    return [];
  };
}
