/** The package's declarations as a user gets them, without what is marked internal. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import ts from "typescript";

export const root = join(__dirname, "..", "..");

export interface EntryPoint {
  /** What a user imports, such as `cdktf-kube-lifecycle/eks`. */
  readonly specifier: string;
  readonly file: string;
}

export function entryPoints(): EntryPoint[] {
  const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return Object.entries<{ types?: string }>(manifest.exports).flatMap(([path, { types }]) =>
    types ? [{ specifier: manifest.name + path.slice(1), file: join(root, types) }] : [],
  );
}

/** The text of each `.d.ts` file that a build would write, by its path. */
export function emitDeclarations(): Map<string, string> {
  const { config } = ts.readConfigFile(join(root, "tsconfig.build.json"), ts.sys.readFile);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const host = ts.createCompilerHost(options);
  const files = new Map<string, string>();
  ts.createProgram(fileNames, { ...options, noCheck: true, emitDeclarationOnly: true }, host).emit(
    undefined,
    (name, text) => files.set(resolve(name), text),
  );
  return files;
}

/** A program of these files alone. What they import from other packages stays unresolved. */
export function programOf(files: Map<string, string>): ts.Program {
  const options = { noLib: true, types: [], module: ts.ModuleKind.CommonJS };
  return ts.createProgram([...files.keys()], options, {
    ...ts.createCompilerHost(options),
    directoryExists: undefined,
    fileExists: (name) => files.has(resolve(name)),
    getSourceFile: (name, version) => ts.createSourceFile(name, files.get(resolve(name))!, version, true),
  });
}
