import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readDocuments } from "../../lib/protocol/yaml";
import type { KubeObject } from "../../test/sandbox";

/**
 * A chart in the folder, with what the files beside it say: `<name>.values.yaml`, `<name>.crds.yaml`, and
 * `<name>.options.yaml`, which has `needs` (the charts to install first), `namespace` and `object`. Without an `object`,
 * the custom resources are those in usual.yaml, or one that is generated from a CRD.
 */
export interface Chart {
  /** Also the release's name. */
  readonly name: string;
  readonly path: string;
  readonly values: Record<string, unknown>;
  /** The CRDs that its operator registers at run time. */
  readonly registers: KubeObject[];
  readonly needs: string[];
  readonly namespace: string;
  /** A custom resource to use in place of the usual ones, or of a generated one. */
  readonly object?: KubeObject;
}

const OPTIONS = ["needs", "namespace", "object"];

/** A CRD's bounds may be beyond 2^53, and the sandbox's client sends plain JSON. */
export function documentsIn(text: string): KubeObject[] {
  const rounded = (_: string, value: unknown): unknown => (typeof value === "bigint" ? Number(value) : value);
  return JSON.parse(JSON.stringify(readDocuments(text).filter(Boolean), rounded));
}

/** The path of each chart folder and archive, by name. The version in an archive's name is not part of that. */
export function chartsIn(folder: string): Map<string, string> {
  if (!existsSync(folder)) throw new Error(`There is no folder ${folder}.`);
  const paths = new Map<string, string>();
  for (const entry of readdirSync(folder).sort()) {
    if (!entry.endsWith(".tgz") && !existsSync(join(folder, entry, "Chart.yaml"))) continue;
    const name = entry.replace(/(-v?\d+\.\d+\.\d+.*)?\.tgz$/, "");
    if (paths.has(name)) throw new Error(`${paths.get(name)} and ${entry} are both named "${name}". Rename one.`);
    paths.set(name, join(folder, entry));
  }
  if (paths.size === 0) throw new Error(`${folder} holds no chart. Pass a folder of chart folders or .tgz files.`);
  return paths;
}

/** The chart comes last, after all that it needs. */
export function withNeeds(folder: string, name: string, neededBy: string[] = []): Chart[] {
  if (neededBy.includes(name)) throw new Error(`These charts need each other: ${[...neededBy, name].join(", ")}.`);
  const chart = readChart(folder, name);
  const before = chart.needs.flatMap((need) => withNeeds(folder, need, [...neededBy, name]));
  return distinct([...before, chart]);
}

export function distinct(charts: Chart[]): Chart[] {
  return [...new Map(charts.map((chart) => [chart.name, chart])).values()];
}

function readChart(folder: string, name: string): Chart {
  const paths = chartsIn(folder);
  const path = paths.get(name);
  if (!path) throw new Error(`There is no chart "${name}" in ${folder}. It has: ${[...paths.keys()].join(", ")}.`);
  const beside = (part: string): KubeObject[] => {
    const file = join(folder, `${name}.${part}.yaml`);
    try {
      return existsSync(file) ? documentsIn(readFileSync(file, "utf8")) : [];
    } catch (error) {
      throw new Error(`${file} is not YAML: ${(error as Error).message}`);
    }
  };
  const [options = {}] = beside("options");
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown) throw new Error(`${name}.options.yaml has "${unknown}". It takes ${OPTIONS.join(", ")}.`);
  const { needs = [], namespace = name, object } = options;
  const values = beside("values")[0] ?? {};
  return { name, path, values, registers: beside("crds"), needs: [needs].flat(), namespace, object };
}
