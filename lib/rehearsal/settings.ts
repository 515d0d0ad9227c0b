/** Reads and checks what the user gives a rehearsal. */
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseAllDocuments } from "yaml";
import { InspectError } from "../inspect/model";
import { isMap } from "../protocol/json";
import type { RehearsalOptions, RehearsalSettings } from "../protocol/rehearsal";
import { readDocuments, toJson, YamlError } from "../protocol/yaml";

const KEYS = ["variables", "skip", "files", "charts", "modules", "given"];

function readText(file: string): string {
  if (!existsSync(file) || !statSync(file).isFile()) throw new InspectError(`There is no file ${file}.`);
  return readFileSync(file, "utf8");
}

/** As kubectl does, for which 0644 is octal and `yes` is true. */
function documentsIn(file: string): any[] {
  try {
    return JSON.parse(toJson(readDocuments(readText(file), { uniqueKeys: true }))).flatMap((one: any) => one ?? []);
  } catch (error) {
    throw error instanceof YamlError ? new InspectError(`${file} is not YAML: ${error.message}.`) : error;
  }
}

export function readObjects(file: string | undefined): any[] {
  const objects = file ? documentsIn(file).flatMap((one) => (one?.kind === "List" ? one.items : one)) : [];
  const bad = objects.findIndex((one) => !one?.apiVersion || !one.kind || !one.metadata?.name);
  if (bad >= 0) throw new InspectError(`Object ${bad + 1} of ${file} lacks an apiVersion, a kind or a metadata.name.`);
  return objects;
}

/** Its paths start at the file. */
export function readSettings(file: string): RehearsalSettings {
  const [document] = parseAllDocuments(readText(file));
  const [error] = document?.errors ?? [];
  if (error) throw new InspectError(`${file} is not YAML: ${error.message.split("\n")[0]}`);
  const settings = document?.toJS() ?? {};
  const unknown = isMap(settings) ? Object.keys(settings).find((key) => !KEYS.includes(key)) : String(settings);
  if (unknown) throw new InspectError(`${file} has "${unknown}". Its keys can be ${KEYS.join(", ")}.`);
  return checked(settings, dirname(file));
}

/** The same options, with whole paths that exist. */
export function checked(options: RehearsalOptions, base: string): RehearsalOptions {
  for (const key of ["variables", "skip", "files", "charts", "modules"] as const) {
    if (options[key] && !isMap(options[key])) throw new InspectError(`\`${key}\` must be a map from names to values.`);
  }
  const { faults, timeoutSeconds } = options;
  if (faults !== undefined && !Number.isSafeInteger(faults))
    throw new InspectError("The seed of the faults must be a whole number.");
  if (
    timeoutSeconds !== undefined &&
    !(Number.isInteger(timeoutSeconds) && timeoutSeconds > 0 && timeoutSeconds <= 86_400)
  ) {
    throw new InspectError("The timeout must be a whole number of seconds, from 1 to 86400.");
  }
  const existing = (path: unknown, what: string): string => {
    if (typeof path === "string" && existsSync(resolve(base, path))) return resolve(base, path);
    throw new InspectError(`${what} is ${JSON.stringify(path)}, and there is nothing at that path from ${base}.`);
  };
  const paths = (key: "files" | "charts" | "modules") =>
    Object.fromEntries(
      Object.entries(options[key] ?? {}).map(([name, path]) => [name, existing(path, `${key}.${name}`)]),
    );
  const path = (key: "given" | "objects" | "from") =>
    options[key] === undefined ? undefined : existing(options[key], key);
  const report = options.report && resolve(base, options.report);
  if (report) existing(dirname(report), "The report's folder");
  return {
    ...options,
    files: paths("files"),
    charts: paths("charts"),
    modules: paths("modules"),
    given: path("given"),
    objects: path("objects"),
    from: path("from"),
    report,
  };
}
