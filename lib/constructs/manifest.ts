import { Release } from "@cdktf/provider-helm/lib/release";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { keepFirstName } from "../model/release";
import { DATA_KINDS } from "../protocol/release-input";
import { packageAsset } from "../terraform/shared";
import { hcl } from "../terraform/text";
import { fail } from "../util/errors";
import { shortHash, slug } from "../util/names";
import { isOpaque } from "../util/tokens";
import { install, InstallOptions, place } from "./install";
import { checkObjects, declaredObject, KubernetesObject } from "./objects";
import { helmValues, holdsSecret } from "./values";
import { parseObjects } from "./yaml";

/** As in assets/manifest/Chart.yaml. */
const CHART_VERSION = "1.0.0";

/** What `Manifest` takes: `objects`, `yaml` or both. */
export interface ManifestProps extends InstallOptions {
  /**
   * Plain data, with tokens and `SecretValue`s anywhere in it.
   * @default - only those in `yaml`
   */
  readonly objects?: Record<string, unknown>[];
  /**
   * One or more YAML documents. Tokens may stand in their values.
   * @default - only those in `objects`
   */
  readonly yaml?: string;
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
    const { known, deferred } = this.read(props);
    const isCrd = (object: KubernetesObject): boolean => object.kind === "CustomResourceDefinition";
    const isSecret = (object: KubernetesObject): boolean => object.kind === "Secret" || holdsSecret(object);
    const [crds, rest] = [known.filter(isCrd), known.filter((object) => !isCrd(object))];
    const secretObjects = rest.filter(isSecret);

    this.resource = this.release("release", props, rest, deferred, {
      objects: rest.filter((object) => !isSecret(object)),
      ...(secretObjects.length > 0 && { secretObjects }),
      ...(deferred !== undefined && { deferredObjects: deferred }),
      // The chart refuses an empty token, as `read` does empty text.
      ...(deferred !== undefined && props.objects === undefined && { emptyIsAnError: true }),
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
      values: helmValues(this, all, ["secretObjects", "deferredObjects"]),
      ownVersion: CHART_VERSION,
      objects: objects.map((object) => declaredObject(object, props.namespace ?? "default")),
      deferred,
    });
    // A derived name follows the path, and a renamed stack or a moved construct must not replace the release.
    if (props.name === undefined) keepFirstName(release);
    return release;
  }

  /** `deferred` stands for the objects that only Terraform knows, such as those of `Fn.file`. They may hold Secrets. */
  private read(props: ManifestProps): { known: KubernetesObject[]; deferred?: string } {
    const { objects = [], yaml, namespace = "default" } = props;
    if (props.objects === undefined && yaml === undefined) fail(this, "It has no objects.", "Pass objects or yaml.");
    if (yaml !== undefined && typeof yaml !== "string") {
      fail(this, "yaml is not a string.", 'Pass the text, as from readFileSync(path, "utf8").');
    }
    if (!Array.isArray(objects) && !Token.isUnresolved(objects)) fail(this, "objects is not a list.", "Pass [object].");
    const [objectsAreToken, yamlIsToken] = [isOpaque(objects) || typeof objects === "string", isWholeToken(yaml)];

    const parsed = yaml === undefined || yamlIsToken ? [] : parseObjects(this, yaml);
    const known = checkObjects(this, [...(objectsAreToken ? [] : objects), ...parsed], namespace);
    if (objectsAreToken || yamlIsToken) {
      return {
        known,
        deferred: hcl`concat(${objectsAreToken ? objects : []}, ${yamlIsToken ? documentsOf(yaml!) : []})`,
      };
    }
    if (known.length === 0 && props.objects === undefined) {
      const problem = "yaml holds no object. If it is from a failed export, a deploy would delete all that it held.";
      fail(this, problem, "Check where it comes from. If it may be empty, also pass objects: [].");
    }
    return { known };
  }
}

function documentsOf(yaml: string): string {
  const lines = hcl`replace(${`\n${yaml}\n`}, "\ufeff", "")`;
  const separated = hcl`split("\n---\n", replace(${lines}, "/\\r?\\n---[ \\t]*(#.*)?\\r?\\n/", "\n---\n"))`;
  return hcl`[for d in ${separated} : yamldecode(d) if length(regexall("(?m)^\\s*[^#\\s-]", d)) > 0]`;
}

function isWholeToken(value: string | undefined): boolean {
  return Token.isUnresolved(value) && /^\$\{TfToken\[[^\]]+\]\}$/.test(value!);
}
