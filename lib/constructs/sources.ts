/** Gathers a Manifest's objects from its props. */
import { Token } from "cdktf";
import { Construct } from "constructs";
import { hcl } from "../terraform/text";
import { fail } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { readFiles, SourceFile } from "./files";
import { buildKustomization } from "./kustomize";
import { checkObjects, KubernetesObject, unpack } from "./objects";
import { wrapIntegers } from "./values";
import { parseObjects } from "./yaml";

interface Sources {
  readonly objects?: Record<string, unknown>[];
  readonly yaml?: string;
  readonly files?: string[];
  readonly kustomization?: string;
  readonly namespace?: string;
}

export interface Gathered {
  /** These go into the synthesized JSON. */
  readonly known: KubernetesObject[];
  /** These must not: they are Secrets from files, which Terraform reads through `hidden`. */
  readonly inFiles: KubernetesObject[];
  /** Stands for the objects that only Terraform knows, such as those of `Fn.file`. */
  readonly deferred?: string;
  /** The chart's values for `inFiles` and `deferred`. assets/manifest/templates/_deferred.tpl reads them. */
  readonly hidden: { deferredObjects?: unknown; deferredYaml?: DeferredYaml[] };
}

interface DeferredYaml {
  readonly source: string;
  readonly text: string;
  readonly mayBeEmpty?: boolean;
}

export function readSources(scope: Construct, props: Sources): Gathered {
  const { objects = [], yaml, files, kustomization, namespace = "default" } = props;
  if ([props.objects, yaml, files, kustomization].every((source) => source === undefined)) {
    fail(scope, "It has no objects.", "Pass objects, yaml, files or kustomization.");
  }
  if (yaml !== undefined && typeof yaml !== "string") {
    fail(scope, "yaml is not a string.", "Pass the text, or name the file in files.");
  }
  if (!Array.isArray(objects) && !Token.isUnresolved(objects)) fail(scope, "objects is not a list.", "Pass [object].");
  const objectsAreToken = isOpaque(objects) || typeof objects === "string";
  const mayBeEmpty = props.objects !== undefined;
  const requireSome = (name: string, found: unknown[]): unknown[] => {
    if (found.length > 0 || mayBeEmpty) return found;
    const problem = `${name} holds no object. If it is from a failed export, a deploy would delete all that it held.`;
    return fail(scope, problem, "Check where it comes from. If it may be empty, also pass objects: [].");
  };

  const documents =
    yaml === undefined ? [] : isWholeToken(yaml) ? [yaml] : requireSome("yaml", unpack(parseObjects(scope, yaml)));
  const tokens = documents.filter(isWholeToken);
  const open = [...(objectsAreToken ? [] : objects), ...documents.filter((one) => !isWholeToken(one))];
  const deferredYaml: DeferredYaml[] = tokens.map((text) => ({ source: "yaml", text, mayBeEmpty }));
  const inFiles: KubernetesObject[] = [];

  const read = [
    ...(files === undefined ? [] : (requireSome("files", readFiles(scope, files)) as SourceFile[])),
    ...(kustomization === undefined ? [] : [buildKustomization(scope, kustomization)]),
  ];
  for (const file of read) {
    const all = checkObjects(scope, parseObjects(scope, file.text, file.name), namespace, file.name);
    requireSome(file.name, all);
    if (!all.some(hasSecretData)) {
      open.push(...all);
      continue;
    }
    file.text.split(/(?<=\n)---/).forEach((piece, index) => {
      const found = unpack(parseObjects(scope, `${index > 0 ? "---" : ""}${piece}`, file.name)) as KubernetesObject[];
      if (!found.some(hasSecretData)) return void open.push(...found);
      inFiles.push(...found);
      // With the names, so that a Secret which moves changes the code's fingerprint.
      const source = `${file.name} (${found.map(({ metadata }) => (metadata as { name: string }).name).join(", ")})`;
      deferredYaml.push({ source, text: file.document(index) });
    });
  }

  const known = checkObjects(scope, open, namespace);
  if (inFiles.length > 0) checkObjects(scope, [...known, ...inFiles], namespace);
  return {
    known: wrapIntegers(known),
    inFiles,
    deferred: objectsAreToken || tokens.length > 0 ? hcl`[${objectsAreToken ? objects : []}, ${tokens}]` : undefined,
    hidden: {
      ...(objectsAreToken && { deferredObjects: hcl`concat(${objects}, [])` }),
      ...(deferredYaml.length > 0 && { deferredYaml }),
    },
  };
}

function hasSecretData({ kind, data, stringData }: KubernetesObject): boolean {
  return kind === "Secret" && Boolean(data ?? stringData);
}

function isWholeToken(value: unknown): value is string {
  return typeof value === "string" && /^\$\{TfToken\[[^\]]+\]\}$/.test(value);
}
