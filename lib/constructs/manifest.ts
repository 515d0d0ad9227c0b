import { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { keepFirstName } from "../model/release";
import { DATA_KINDS } from "../protocol/release-input";
import { packageAsset } from "../terraform/shared";
import { shortHash, slug } from "../util/names";
import { install, InstallOptions, place } from "./install";
import { Part, splitIntoTiers, summaryOf } from "./manifest-parts";
import { declaredObject, KubernetesObject } from "./objects";
import { Gathered, readSources } from "./sources";
import { helmValues, holdsSecret, plainData } from "./values";

/** As in assets/manifest/Chart.yaml. */
const CHART_VERSION = "1.0.0";

/** What `Manifest` takes: any of `objects`, `yaml`, `files` and `kustomization`. */
export interface ManifestProps extends InstallOptions {
  /**
   * Plain data, with tokens and `SecretValue`s anywhere in it. Write an integer beyond 2^53 as a `bigint`.
   * @default - none
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- `unknown` would refuse a value whose type is an interface
  readonly objects?: Record<string, any>[];
  /**
   * One or more YAML documents. Tokens may stand in their values.
   * @default - none
   */
  readonly yaml?: string;
  /**
   * YAML or JSON files, and folders of them, as for `kubectl apply -f`. A relative path starts at cdktf.json.
   * @default - none
   */
  readonly files?: string[];
  /**
   * A folder with a kustomization.yaml, which `kustomize` or `kubectl` builds at synth. A relative path starts at
   * cdktf.json.
   * @default - none
   */
  readonly kustomization?: string;
  /**
   * The name of the release that holds the objects.
   * @default - derived from the construct's path at the first deploy
   */
  readonly name?: string;
}

/** Any Kubernetes objects, as a release of a chart that prints its values. It plans with no API and no CRD. */
export class Manifest extends Construct {
  /** The `helm_release` that holds the objects. If they need several, this one comes last. */
  public readonly resource: Release;
  /** Holds its CustomResourceDefinitions, if it has any. Helm cannot install one along with its own objects. */
  public readonly crdResource?: Release;

  public constructor(scope: Construct, id: string, props: ManifestProps) {
    super(scope, id);
    place(this, props, props.cluster.stages.workloads);
    const { known, inFiles, deferred, hidden } = readSources(this, props);
    // This refuses cycles and bombs, before anything measures them.
    plainData(this, known, "objects");
    const isCrd = (object: KubernetesObject): boolean => object.kind === "CustomResourceDefinition";
    // Without the program, an object could not move from one part to another.
    const split = (objects: KubernetesObject[]): Part[][] =>
      props.cluster.orderingOnly ? [[{ suffix: "", objects }]] : splitIntoTiers(this, objects);

    // Helm keeps the CRDs' release in that namespace, so it cannot wait until they are established.
    const isHome = (object: KubernetesObject): boolean =>
      object.kind === "Namespace" && declaredObject(object, "").name === props.namespace;
    const home = props.cluster.orderingOnly || !known.some(isCrd) ? [] : known.filter(isHome);

    const tiers = split(known.filter((object) => !isCrd(object) && !home.includes(object))).map((parts) =>
      parts.map(({ suffix, objects }) =>
        this.release(suffix, props, objects, suffix === "" ? { inFiles, deferred, hidden } : undefined),
      ),
    );
    this.resource = tiers.at(-1)![0];
    // Being established takes no node, so these wait in every stage.
    const definitions = split(known.filter(isCrd))
      .flat()
      .filter(({ objects }) => objects.length > 0)
      .map(({ suffix, objects }) => this.release(suffix ? `c${suffix}` : "crds", { ...props, wait: true }, objects));
    this.crdResource = definitions[0];

    const first = home.map((object) => this.release("ns", props, [object]));
    const order = [first, definitions, ...tiers].filter((releases) => releases.length > 0);
    order.slice(1).forEach((releases, before) => releases.forEach(({ node }) => node.addDependency(...order[before])));
    // So that what depends on `resource` comes after every part.
    this.resource.node.addDependency(...tiers.at(-1)!.slice(1));
  }

  private release(
    suffix: string,
    props: ManifestProps,
    objects: KubernetesObject[],
    { inFiles = [], deferred, hidden }: Partial<Gathered> = {},
  ): Release {
    const name = props.name ?? `${slug(this.node.id, 39) || "manifest"}-${shortHash(this.node.path)}`;
    const isSecret = (object: KubernetesObject): boolean => object.kind === "Secret" || holdsSecret(object);
    const [secretObjects, open] = [objects.filter(isSecret), objects.filter((object) => !isSecret(object))];
    const summary = summaryOf(open);
    const values = {
      ...(summary ? { largeObjects: open, summary } : { objects: open }),
      ...(secretObjects.length > 0 && { secretObjects }),
      ...hidden,
      ...(props.cluster.orderingOnly && { keptKinds: DATA_KINDS.map((kind) => kind.split("/")[1]) }),
    };
    const config = {
      name: suffix ? `${name}-${suffix}` : name,
      chart: `./${packageAsset(this, "manifest", "assets/manifest")}`,
      disableWebhooks: true,
      // With this the provider does not copy the values to `metadata`, where a plan would show them all as removed.
      setWoRevision: 1,
    };
    const release = install(
      this,
      suffix === "" ? "release" : suffix === "crds" ? suffix : `part_${suffix}`,
      props,
      config,
      {
        values: helmValues(this, values, ["secretObjects", "deferredObjects", "deferredYaml", "largeObjects"]),
        ownVersion: CHART_VERSION,
        objects: [...objects, ...inFiles].map((object) => declaredObject(object, props.namespace ?? "default")),
        deferred,
      },
    );
    // A derived name follows the path, and a renamed stack or a moved construct must not replace the release.
    if (props.name === undefined) keepFirstName(release);
    return release;
  }
}
