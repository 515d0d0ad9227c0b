/** Reads a chart's values files at synth, and merges them as `helm -f` does. */
import { readFileSync, statSync } from "node:fs";
import { Construct } from "constructs";
import { isMap } from "../protocol/json";
import { pathAtSynth } from "../terraform/project-path";
import { fail } from "../util/errors";
import { requirePath } from "./files";
import { mergeValues, Values } from "./values";
import { parseObjects } from "./yaml";

export function readValuesFiles(scope: Construct, paths: string[]): Values {
  requirePath(scope, "valuesFiles", paths);
  if (!Array.isArray(paths)) fail(scope, "valuesFiles is not a list.", "Pass [path].");
  const documents = paths.flatMap((name) => {
    const path = pathAtSynth(scope, name);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile())
      fail(scope, `There is no values file at ${path}.`, "A relative path starts at cdktf.json.");
    const found = parseObjects(scope, readFileSync(path, "utf8"), name, { uniqueKeys: false });
    if (!found.every(isMap)) fail(scope, `${name} is not a map of values.`, "Write it as `key: value`.");
    return found as Values[];
  });
  return documents.reduce(mergeValues, {});
}
