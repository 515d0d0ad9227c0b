/** Finds and reads a Manifest's files at synth. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { IConstruct } from "constructs";
import { readFile } from "../connection/secret-value";
import { pathAtSynth } from "../terraform/project-path";
import { hcl } from "../terraform/text";
import { fail } from "../util/errors";
import { hasToken } from "../util/tokens";

export interface SourceFile {
  /** As the user would write it. */
  readonly name: string;
  readonly text: string;
  /** An expression for the text between two `---` at the start of a line, which keeps it out of the synthesized JSON. */
  document(index: number): string;
}

export function readFiles(scope: IConstruct, paths: string[]): SourceFile[] {
  requirePath(scope, "files", paths);
  if (!Array.isArray(paths)) fail(scope, "files is not a list.", "Pass [path].");
  return paths
    .flatMap((path) => filesAt(scope, path))
    .map((name) => ({
      name,
      text: readFileSync(pathAtSynth(scope, name), "utf8"),
      // The split takes a line break, which a block of text before it needs.
      document: (index) => hcl`split("\n---", replace(${readFile(scope, name)}, "\n---", "\n\n---"))[${index}]`,
    }));
}

export function requirePath(scope: IConstruct, prop: string, value: unknown): void {
  if (hasToken(value)) {
    fail(scope, `${prop} holds a token, but is read at synth.`, "Give it a plain path, or pass yaml: Fn.file(path).");
  }
  if ([value].flat().some((path) => typeof path !== "string" || path === "")) {
    fail(scope, `${prop} is ${JSON.stringify(value)}, which is not a path.`, 'For the folder of cdktf.json, pass ".".');
  }
}

/** As with kubectl, a folder's subfolders are not read. */
function filesAt(scope: IConstruct, path: string): string[] {
  const found = pathAtSynth(scope, path);
  const stats = statSync(found, { throwIfNoEntry: false });
  if (!stats) fail(scope, `There is no file or folder at ${found}.`, "A relative path starts at cdktf.json.");
  const inside = (): string[] => readdirSync(found).map((name) => posix.join(path, name));
  const files = stats.isDirectory() ? inside().filter((name) => /\.(ya?ml|json)$/i.test(name)) : [path];
  if (files.some((name) => /^kustomization\.ya?ml$/.test(posix.basename(name)))) {
    fail(scope, `${path} is a kustomization.`, "Pass its folder as kustomization.");
  }
  if (files.length === 0) {
    fail(scope, `The folder ${path} has no .yaml, .yml or .json file.`, "Name each subfolder that has some.");
  }
  return files.sort();
}
