import {
  collectionOf,
  DEFINITIONS,
  keyOf,
  type KubeApi,
  type KubeObject,
  releaseOf,
  servedVersion,
} from "../../test/sandbox";

export function nameOf(object: KubeObject): string {
  return `${object.kind} ${keyOf(object)}`;
}

/** Every object that the API server stores, but for events. */
export async function everything(api: KubeApi): Promise<KubeObject[]> {
  const definitions = (await api.list(DEFINITIONS)).filter(servedVersion);
  const paths = definitions.map((definition) => collectionOf(definition));
  for (const { spec } of await api.list("/apis/apiregistration.k8s.io/v1/apiservices")) {
    if (spec.service || definitions.some((definition) => definition.spec.group === spec.group)) continue;
    const base = spec.group ? `/apis/${spec.group}/${spec.version}` : `/api/${spec.version}`;
    for (const { name, verbs } of (await api.get(base))?.resources ?? []) {
      if (verbs.includes("watch") && name !== "events") paths.push(`${base}/${name}`);
    }
  }
  const lists = await Promise.all(paths.map((path) => api.get(path)));
  const objects = lists.flatMap(
    (list) => list?.items.map((item: KubeObject) => ({ kind: list.kind.replace(/List$/, ""), ...item })) ?? [],
  );
  return [...new Map(objects.map((object) => [object.metadata.uid, object])).values()];
}

/**
 * What a destroy should not have left: anything terminating, a release, and a release's objects. The rules let an
 * object stay if its chart tells Helm to keep it, and a CRD or a Namespace while it holds something that is not ours.
 */
export function stranded(live: KubeObject[], rendered: KubeObject[]): string[] {
  const isKept = ({ kind, metadata }: KubeObject): boolean =>
    rendered.some(
      (one) =>
        one.kind === kind &&
        one.metadata?.name === metadata.name &&
        (one.metadata.annotations?.["helm.sh/resource-policy"] === "keep" ||
          one.metadata.annotations?.["helm.sh/hook"]),
    );
  const staying = live.filter((object) => !releaseOf(object) || isKept(object));
  const holdsSomething = ({ kind, metadata, spec }: KubeObject): boolean =>
    kind === "Namespace"
      ? staying.some((one) => one.metadata.namespace === metadata.name && !isAutomatic(one))
      : kind === "CustomResourceDefinition" &&
        staying.some((one) => one.kind === spec.names.kind && one.apiVersion?.startsWith(`${spec.group}/`));

  return live.flatMap((object) => {
    if (object.metadata.deletionTimestamp) return `${nameOf(object)} is terminating`;
    const isLeft = object.type === "helm.sh/release.v1" || (!staying.includes(object) && !holdsSomething(object));
    return isLeft ? `${nameOf(object)} is left` : [];
  });
}

function isAutomatic({ kind, metadata: { name } }: KubeObject): boolean {
  return ["ServiceAccount default", "ConfigMap kube-root-ca.crt"].includes(`${kind} ${name}`);
}
