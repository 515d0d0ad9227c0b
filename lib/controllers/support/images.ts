import { Construct } from "constructs";
import { ICluster, ImageOptions, InstallOptions, Manifest } from "../..";
import { LINUX } from "./platform";
import { at, mergeValues, Values } from "./values";

/** Where a chart's values say what its pods pull. Each key is a dotted path. */
export interface ChartImages {
  /** What the chart has there by default, with its registry and without a tag. */
  readonly repositories: Record<string, string>;
  /** Those that take a list of `{ name }`. */
  readonly pullSecrets?: string[];
  /** Those that take a list of names. */
  readonly pullSecretNames?: string[];
  /** What else it needs to follow the cluster's setting. */
  readonly values?: Values;
}

/** Makes a chart follow the cluster's `images`. */
export function imageValues({ images }: ICluster, chart: ChartImages, ownSecret?: string): Values {
  if (!images) return {};
  const moved = Object.entries(chart.repositories).map(([path, image]) => at(path, mirrored(images, image)));
  const names = [...(ownSecret ? [ownSecret] : []), ...(images.pullSecrets ?? [])];
  const references = names.map((name) => ({ name }));
  const secrets = [
    ...(chart.pullSecrets ?? []).map((path) => at(path, references)),
    ...(chart.pullSecretNames ?? []).map((path) => at(path, names)),
  ];
  return [...moved, ...(names.length > 0 ? secrets : [])].reduce(mergeValues, chart.values ?? {});
}

/** Undefined for an image that comes from its own registry. */
function mirrored({ mirror, registries }: ImageOptions, image: string): string | undefined {
  const [registry, ...path] = image.split("/");
  const place = registries?.[registry] ?? (mirror && `${mirror}/${registry}`);
  return place ? [place, ...path].join("/") : undefined;
}

/** Each release has its own, so that controllers can share a namespace and still come and go alone. */
export function pullSecret(
  owner: Construct,
  releaseName: string,
  { createNamespace, ...options }: InstallOptions & { namespace: string; createNamespace?: boolean },
): { name: string; manifest: Manifest } | undefined {
  const { cluster, namespace, stage = cluster.stages.controllers } = options;
  const config = cluster.images?.dockerConfig;
  if (!config) return undefined;
  const name = secretNameOf(releaseName);
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name },
    type: "kubernetes.io/dockerconfigjson",
    stringData: { ".dockerconfigjson": config },
  };
  const manifest = new Manifest(owner, "pull-secret", { ...options, stage, objects: [secret] });
  // It precedes the chart, whose hooks may pull an image.
  manifest.resource.createNamespace = createNamespace ?? !["default", "kube-system"].includes(namespace);
  return { name, manifest };
}

/** The spec of a pod that a controller starts. Its own pull secret is only in its own namespace. */
export function podSpecFor({ images }: ICluster, name: string, image: string, besideRelease?: string): Values {
  if (!images) return { nodeSelector: LINUX, containers: [{ name, image }] };
  const own = images.dockerConfig && besideRelease ? [secretNameOf(besideRelease)] : [];
  const imagePullSecrets = [...own, ...(images.pullSecrets ?? [])].map((secret) => ({ name: secret }));
  return { nodeSelector: LINUX, containers: [{ name, image: mirrored(images, image) ?? image }], imagePullSecrets };
}

function secretNameOf(releaseName: string): string {
  return `${releaseName}-image-pull`;
}
