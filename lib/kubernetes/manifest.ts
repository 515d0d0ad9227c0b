import { Release } from "@cdktf/provider-helm/lib/release";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { fail } from "../common/errors";
import { shortHash, slug } from "../common/names";
import { packageAsset } from "../common/shared";
import { hcl, isOpaque } from "../common/text";
import { InstallOptions, install, place } from "./install";
import { KubernetesObject, checkObjects } from "./objects";
import { helmValues, holdsSecret } from "./values";
import { parseObjects } from "./yaml";

/** As in assets/manifest/Chart.yaml. */
const CHART_VERSION = "1.0.0";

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
   * The name of the release that holds the objects. Changing it deletes them and creates them anew.
   * @default - derived from the construct's path
   */
  readonly name?: string;
}

/** Any Kubernetes objects, as a release of a chart that prints its values. It plans with no API and no CRD. */
export class Manifest extends Construct {
  public readonly resource: Release;
  /** Holds its CustomResourceDefinitions, if it has any. Helm cannot install one along with its own objects. */
  public readonly crdResource?: Release;

  public constructor(scope: Construct, id: string, props: ManifestProps) {
    super(scope, id);
    place(this, props, props.cluster.stages.workloads);
    const name = props.name ?? `${slug(id, 39) || "manifest"}-${shortHash(this.node.path)}`;
    const chart = `./${packageAsset(this, "manifest", "assets/manifest")}`;
    const release = (
      releaseId: string,
      releaseName: string,
      values: Record<string, unknown>,
      wait = props.wait,
    ): Release =>
      install(
        this,
        releaseId,
        { ...props, wait },
        {
          name: releaseName,
          chart,
          disableWebhooks: true,
          ...helmValues(this, values, ["secretObjects"]),
        },
        () => CHART_VERSION,
      );

    const { objects = [], yaml } = props;
    if (props.objects === undefined && yaml === undefined) fail(this, "It has no objects.", "Pass objects or yaml.");
    if (yaml !== undefined && typeof yaml !== "string") {
      fail(this, "yaml is not a string.", 'Pass the text, as from readFileSync(path, "utf8").');
    }
    if (!Array.isArray(objects) && !Token.isUnresolved(objects)) fail(this, "objects is not a list.", "Pass [object].");
    if (isOpaque(objects) || typeof objects === "string" || isWholeToken(yaml)) {
      this.resource = release("release", name, { objects: this.deferred(objects, yaml) });
      return;
    }

    const all = checkObjects(
      this,
      [...objects, ...(yaml === undefined ? [] : parseObjects(this, yaml))],
      props.namespace ?? "default",
    );
    if (all.length === 0 && props.objects === undefined) {
      const problem = "yaml holds no object. If it is from a failed export, a deploy would delete all that it held.";
      fail(this, problem, "Check where it comes from. If it may be empty, also pass objects: [].");
    }
    const isCrd = (object: KubernetesObject): boolean => object.kind === "CustomResourceDefinition";
    const isSecret = (object: KubernetesObject): boolean => object.kind === "Secret" || holdsSecret(object);
    const rest = all.filter((object) => !isCrd(object));
    const secretObjects = rest.filter(isSecret);
    this.resource = release("release", name, {
      objects: rest.filter((object) => !isSecret(object)),
      ...(secretObjects.length > 0 ? { secretObjects } : {}),
    });
    if (rest.length < all.length) {
      // Being established takes no node, so this waits in every stage.
      this.crdResource = release("crds", `${name}-crds`, { objects: all.filter(isCrd) }, true);
      this.resource.node.addDependency(this.crdResource);
    }
  }

  /** Objects that only Terraform knows, such as those of `Fn.file`. */
  private deferred(objects: unknown, yaml: string | undefined): string {
    if (!isWholeToken(yaml)) return hcl`concat(${objects}, ${yaml === undefined ? [] : parseObjects(this, yaml)})`;
    const lines = hcl`replace(${`\n${yaml}\n`}, "\ufeff", "")`;
    const separated = hcl`split("\n---\n", replace(${lines}, "/\\r?\\n---[ \\t]*(#.*)?\\r?\\n/", "\n---\n"))`;
    const documents = hcl`[for d in ${separated} : yamldecode(d) if length(regexall("(?m)^\\s*[^#\\s-]", d)) > 0]`;
    return hcl`concat(${objects}, ${documents})`;
  }
}

function isWholeToken(value: string | undefined): boolean {
  return Token.isUnresolved(value) && /^\$\{TfToken\[[^\]]+\]\}$/.test(value!);
}
