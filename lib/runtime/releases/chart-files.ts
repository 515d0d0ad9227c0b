/** Finds the `crds/` of the chart that is being rendered. Helm shows a post-renderer only the templates. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import ignore from "ignore";
import { extract } from "tar-stream";
import { DeclaredRelease } from "../../protocol/release-input";

const MAX_CHART_BYTES = 256 * 2 ** 20;

type Files = Map<string, () => Buffer>;

/** The text of each CRD file, by the folder of the chart or subchart that has it. The chart's own folder is "". */
export async function crdFilesOf(
  { localChart, version }: DeclaredRelease,
  manifest: string,
): Promise<[string, string][]> {
  const name = /^# Source: ([^/\n]+)\//m.exec(manifest)?.[1];
  const path = localChart ?? (name && downloaded(name, version));
  return path ? crdFiles(statSync(path).isDirectory() ? folder(path) : await archive(readFileSync(path)), "") : [];
}

/** The provider downloads a chart into Helm's cache just before it renders it. */
function downloaded(name: string, version: string | undefined): string | undefined {
  const { HELM_REPOSITORY_CACHE, HELM_CACHE_HOME, XDG_CACHE_HOME } = process.env;
  const usual =
    { darwin: join(homedir(), "Library/Caches"), win32: tmpdir() }[process.platform as string] ??
    join(homedir(), ".cache");
  const cache = HELM_REPOSITORY_CACHE || join(HELM_CACHE_HOME || join(XDG_CACHE_HOME || usual, "helm"), "repository");
  const isIt = (file: string): boolean => {
    const found = file.startsWith(`${name}-`) && /^v?(\d.*)\.tgz$/.exec(file.slice(name.length + 1))?.[1];
    return !!found && (!version || found.replace("_", "+") === version.replace(/^v/, ""));
  };
  const files = (existsSync(cache) ? readdirSync(cache) : []).filter(isIt).map((file) => join(cache, file));
  return files.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)[0];
}

/** Without what `.helmignore` names, which Helm does not load either. */
function folder(root: string): Files {
  const rules = join(root, ".helmignore");
  const paths = ignore({ ignorecase: false })
    .add(existsSync(rules) ? new TextDecoder().decode(readFileSync(rules)) : "")
    .filter(readdirSync(root, { recursive: true, encoding: "utf8" }).map((path) => path.replaceAll("\\", "/")))
    .filter((path) => statSync(join(root, path)).isFile());
  return new Map(paths.map((path) => [path, () => readFileSync(join(root, path))]));
}

async function archive(bytes: Buffer): Promise<Files> {
  const files: Files = new Map();
  const entries = extract();
  entries.end(gunzipSync(bytes, { maxOutputLength: MAX_CHART_BYTES }));
  for await (const entry of entries) {
    const content = await buffer(entry);
    files.set(entry.header.name.replace(/^[^/]*\//, ""), () => content);
  }
  return files;
}

async function crdFiles(files: Files, prefix: string): Promise<[string, string][]> {
  const found: [string, string][] = [];
  for (const [path, read] of files) {
    const [, chart] = /^((?:charts\/[^/]+\/)*)crds\/.*\.(?:ya?ml|json)$/i.exec(path) ?? [];
    if (chart !== undefined) found.push([prefix + chart, new TextDecoder().decode(read())]);
    if (/^(charts\/[^/]+\/)*charts\/[^/]+\.tgz$/.test(path))
      found.push(...(await crdFiles(await archive(read()), `${prefix}${path}/`)));
  }
  return found;
}
