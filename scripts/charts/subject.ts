import {
  collectionOf,
  DEFINITIONS,
  type KubeApi,
  KubeApiError,
  type KubeObject,
  mayChange,
  servedVersion,
  waitFor,
} from "../../test/sandbox";
import { sampleOf } from "./sample";

/** The custom kind that a chart is tried with, and a valid object of it with no metadata. */
export interface Subject {
  readonly definition: KubeObject;
  readonly body: KubeObject;
}

/** A custom resource of the subject's kind, and where it is served. */
export interface Instance {
  readonly object: KubeObject;
  readonly path: string;
}

export function instanceOf({ definition, body }: Subject, inNamespace: string, name: string): Instance {
  const namespace = definition.spec.scope === "Namespaced" ? inNamespace : undefined;
  const metadata = { name, ...(namespace && { namespace }) };
  return { object: { ...body, metadata }, path: `${collectionOf(definition, namespace)}/${name}` };
}

/** The first kind that gives a valid object, of those that the chart may change. Undefined if it has no CRD. */
export async function chooseSubject(
  api: KubeApi,
  objects: KubeObject[],
  given?: KubeObject,
): Promise<Subject | undefined> {
  const definitions = objects.filter((one) => one.kind === "CustomResourceDefinition" && servedVersion(one));
  if (given) {
    const isGiven = ({ spec }: KubeObject): boolean =>
      spec.names.kind === given.kind && given.apiVersion?.startsWith(`${spec.group}/`);
    const definition = definitions.find(isGiven);
    if (!definition) throw new Error(`The options give a ${given.apiVersion} ${given.kind}, which no chart defines.`);
    return { definition, body: given };
  }

  const rules = objects.flatMap((one) => (/^(Cluster)?Role$/.test(one.kind) && one.rules) || []);
  const rank = ({ spec: { group, names, scope } }: KubeObject): number =>
    (mayChange(rules, group, names.plural) ? 4 : 0) +
    (mayChange(rules, group, `${names.plural}/status`) ? 2 : 0) +
    (scope === "Namespaced" ? 1 : 0);
  let first: string | undefined;
  for (const definition of definitions.sort((a, b) => rank(b) - rank(a))) {
    const subject = generate(definition);
    const refusal = await refusalOf(api, subject);
    if (!refusal) return subject;
    first ??= refusal;
  }
  if (first) throw new Error(`No generated custom resource is valid. Give one as "object" in the options. ${first}`);
  return undefined;
}

function generate(definition: KubeObject): Subject {
  const version = servedVersion(definition);
  const schema = version.schema.openAPIV3Schema;
  const required = [...(schema.required ?? []), ...(schema.properties?.spec ? ["spec"] : [])];
  const fields = sampleOf({ ...schema, required: required.filter((name) => name !== "metadata") }) as object;
  const { group, names } = definition.spec;
  return { definition, body: { ...fields, apiVersion: `${group}/${version.name}`, kind: names.kind } };
}

/** Asks the API server, with a copy of the CRD in another group, so that the chart still meets a cluster without it. */
async function refusalOf(api: KubeApi, { definition, body }: Subject): Promise<string | undefined> {
  const { names, scope } = definition.spec;
  const [group, version] = ["trial.invalid", { ...servedVersion(definition), storage: true }];
  const metadata = { name: `${names.plural}.${group}` };
  const copy = { ...definition, metadata, spec: { group, names, scope, versions: [version] } };
  const { object, path } = instanceOf({ definition: copy, body }, "default", "sample");
  const collection = path.replace(/\/[^/]+$/, "");
  await api.create(copy);
  try {
    await waitFor(`the API to serve ${metadata.name}`, () => api.get(collection));
    await api.request("POST", `${collection}?dryRun=All`, { ...object, apiVersion: `${group}/${version.name}` });
    return undefined;
  } catch (error) {
    if (error instanceof KubeApiError && [400, 422].includes(error.status)) return error.message;
    throw error;
  } finally {
    await api.delete(`${DEFINITIONS}/${metadata.name}`);
    await api.waitFor(`${DEFINITIONS}/${metadata.name}`, (left) => !left);
  }
}
