import type { KubeObject } from "../kube/api";

/** A Secret or a ConfigMap that a pod cannot do without. */
export interface Reference {
  readonly kind: "Secret" | "ConfigMap";
  readonly namespace: string;
  readonly name: string;
  readonly keys: string[];
  /** As a volume, which must be there before even an init container runs. */
  readonly isMounted: boolean;
}

export function referencesOf({ metadata: { namespace }, spec }: KubeObject): Reference[] {
  const containers: any[] = [...(spec.initContainers ?? []), ...spec.containers];
  const of = (isMounted: boolean, Secret: any, ConfigMap: any): Reference[] =>
    Object.entries({ Secret, ConfigMap })
      .filter(([, source]) => source && !source.optional)
      .map(([kind, { secretName, name = secretName, key, items = [] }]) => ({
        kind: kind as Reference["kind"],
        namespace,
        name,
        isMounted,
        keys: key ? [key] : items.map((item: any) => item.key),
      }));
  // The kubelet leaves a volume alone that no container mounts.
  const mounts = new Set(containers.flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }: any) => name)));
  return [
    ...(spec.volumes ?? [])
      .filter(({ name }: any) => mounts.has(name))
      .flatMap((volume: any) => volume.projected?.sources ?? volume)
      .flatMap(({ secret, configMap }: any) => of(true, secret, configMap)),
    ...containers.flatMap(({ envFrom = [], env = [] }) => [
      ...envFrom.flatMap(({ secretRef, configMapRef }: any) => of(false, secretRef, configMapRef)),
      ...env.flatMap(({ valueFrom: from }: any) => of(false, from?.secretKeyRef, from?.configMapKeyRef)),
    ]),
  ];
}
