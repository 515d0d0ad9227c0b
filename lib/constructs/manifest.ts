import { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { keepFirstName } from "../model/release";
import { DATA_KINDS } from "../protocol/release-input";
import { packageAsset } from "../terraform/shared";
import { shortHash, slug } from "../util/names";
import { install, InstallOptions, place } from "./install";
import { declaredObject, KubernetesObject } from "./objects";
import { readSources } from "./sources";
import { helmValues, holdsSecret } from "./values";

/** As in assets/manifest/Chart.yaml. */
const CHART_VERSION = "1.0.0";

/** What `Manifest` takes: any of `objects`, `yaml`, `files` and `kustomization`. */
export interface ManifestProps extends InstallOptions {
  /**
   * Plain data, with tokens and `SecretValue`s anywhere in it. Write an integer beyond 2^53 as a `bigint`.
   * @default - none
   */
  readonly objects?: Record<string, unknown>[];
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
  /** The `helm_release` that holds the objects. */
  public readonly resource: Release;
  /** Holds its CustomResourceDefinitions, if it has any. Helm cannot install one along with its own objects. */
  public readonly crdResource?: Release;

  public constructor(scope: Construct, id: string, props: ManifestProps) {
    super(scope, id);
    place(this, props, props.cluster.stages.workloads);
    const { known, inFiles, deferred, hidden } = readSources(this, props);
    const isCrd = (object: KubernetesObject): boolean => object.kind === "CustomResourceDefinition";
    const isSecret = (object: KubernetesObject): boolean => object.kind === "Secret" || holdsSecret(object);
    const [crds, rest] = [known.filter(isCrd), known.filter((object) => !isCrd(object))];
    const secretObjects = rest.filter(isSecret);

    this.resource = this.release("release", props, [...rest, ...inFiles], deferred, {
      objects: rest.filter((object) => !isSecret(object)),
      ...(secretObjects.length > 0 && { secretObjects }),
      ...hidden,
    });
    if (crds.length > 0) {
      // Being established takes no node, so this waits in every stage.
      this.crdResource = this.release("crds", { ...props, wait: true }, crds, undefined, { objects: crds });
      this.resource.node.addDependency(this.crdResource);
    }
  }

  private release(
    id: "release" | "crds",
    props: ManifestProps,
    objects: KubernetesObject[],
    deferred: string | undefined,
    values: Record<string, unknown>,
  ): Release {
    const name = props.name ?? `${slug(this.node.id, 39) || "manifest"}-${shortHash(this.node.path)}`;
    const config = {
      name: id === "crds" ? `${name}-crds` : name,
      chart: `./${packageAsset(this, "manifest", "assets/manifest")}`,
      disableWebhooks: true,
    };
    const all = props.cluster.orderingOnly
      ? { ...values, keptKinds: DATA_KINDS.map((kind) => kind.split("/")[1]) }
      : values;
    const release = install(this, id, props, config, {
      values: helmValues(this, all, ["secretObjects", "deferredObjects", "deferredYaml"]),
      ownVersion: CHART_VERSION,
      objects: objects.map((object) => declaredObject(object, props.namespace ?? "default")),
      deferred,
    });
    // A derived name follows the path, and a renamed stack or a moved construct must not replace the release.
    if (props.name === undefined) keepFirstName(release);
    return release;
  }
}
