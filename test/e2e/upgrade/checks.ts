import type { Build, KubeCluster, Project } from "../../sandbox";

// These come and go by themselves.
const PASSING = ["events", "leases", "endpointslices"];

// What 99acdea kept for itself, and later versions do without.
const RETIRED_RESOURCE = /^destroying (kubernetes_config_map_v1\.\S*ledger|kubernetes_annotations\.\S*marker_seal)/;
const RETIRED_OBJECT = /^ConfigMap [^/]+\/lifecycle-(ledger|step)-/;

/** The UID of every object in the cluster, by `Kind namespace/name`. One that only a finalizer keeps is marked. */
export async function uidsIn({ api }: KubeCluster): Promise<Record<string, string>> {
  const { groups } = await api.get("/apis");
  const bases = ["/api/v1", ...groups.map((group: any) => `/apis/${group.preferredVersion.groupVersion}`)];
  const uids: Record<string, string> = {};
  for (const base of bases) {
    // Discovery lags a moment behind a deleted CRD.
    for (const { name, kind, verbs } of (await api.get(base))?.resources ?? []) {
      if (!verbs.includes("watch") || PASSING.includes(name)) continue;
      for (const { metadata } of (await api.get(`${base}/${name}`))?.items ?? []) {
        const id = [metadata.namespace, metadata.name].filter(Boolean).join("/");
        uids[`${kind} ${id}`] = metadata.deletionTimestamp ? `${metadata.uid} (deleted)` : metadata.uid;
      }
    }
  }
  return uids;
}

/**
 * Deploys new code over what stands, which must hold the `expected` objects. It may add things, update them in place
 * and replace or retire its own steps and records, but nothing else, and must leave nothing more to do.
 */
export async function expectUpgrade(project: Project, kube: KubeCluster, build: Build, expected: string[]) {
  const before = await uidsIn(kube);
  expect(Object.keys(before)).toEqual(expect.arrayContaining(expected));
  await project.synth(build);
  project.timeline.clear();

  await project.deploy();

  const after = await uidsIn(kube);
  const destroyed = project.timeline
    .all(/^destroying (?!terraform_data\.|null_resource\.)/)
    .map(({ name }) => name)
    .filter((name) => !RETIRED_RESOURCE.test(name));
  const changed = Object.keys(before).filter((name) => after[name] !== before[name] && !RETIRED_OBJECT.test(name));
  expect({ destroyed, changed }).toEqual({ destroyed: [], changed: [] });
  expect(await project.plan()).toMatchObject({ changes: [], empty: true });
}

export function resourcesInState(project: Project): string[] {
  return project.stacks.flatMap(({ state }) => state.resources.map(({ type, name }: any) => `${type}.${name}`));
}
