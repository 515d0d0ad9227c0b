/** Finds the files of the chart that is being rendered. Helm 3 shows a post-renderer neither `crds/` nor the hooks. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import ignore from "ignore";
import { filesInArchive } from "../../protocol/chart-archive";
import { DeclaredRelease } from "../../protocol/release-input";

export interface ChartFile {
  /** The folder of the subchart that has it. The chart's own folder is "". */
  readonly chart: string;
  /** From that folder. */
  readonly path: string;
  text(): string;
}

type Files = Map<string, () => Uint8Array>;

/** With those of its subcharts. Undefined if the chart cannot be found. */
export function chartFilesOf({ localChart, download }: DeclaredRelease, manifest: string): ChartFile[] | undefined {
  const names = [download?.name, /^# Source: ([^/\n]+)\//m.exec(manifest)?.[1]].filter((name) => name !== undefined);
  const path = localChart ?? downloaded(names, download?.version);
  return path ? unpacked(statSync(path).isDirectory() ? folder(path) : archive(readFileSync(path)), "") : undefined;
}

/** The provider downloads a chart into Helm's cache just before it renders it. */
function downloaded(names: string[], version: string | undefined): string | undefined {
  const { HELM_REPOSITORY_CACHE, HELM_CACHE_HOME, XDG_CACHE_HOME } = process.env;
  const usual =
    { darwin: join(homedir(), "Library/Caches"), win32: tmpdir() }[process.platform as string] ??
    join(homedir(), ".cache");
  const cache = HELM_REPOSITORY_CACHE || join(HELM_CACHE_HOME || join(XDG_CACHE_HOME || usual, "helm"), "repository");
  const isIt = (file: string, name: string): boolean => {
    const found = file.startsWith(`${name}-`) && /^v?(\d.*)\.tgz$/.exec(file.slice(name.length + 1))?.[1];
    return file === name || (!!found && (!version || found.replace("_", "+") === version.replace(/^v/, "")));
  };
  return (existsSync(cache) ? readdirSync(cache) : [])
    .filter((file) => names.some((name) => isIt(file, name)))
    .map((file) => join(cache, file))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)[0];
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

function archive(bytes: Uint8Array): Files {
  return new Map([...filesInArchive(bytes)].map(([path, content]) => [path, () => content]));
}

function unpacked(files: Files, prefix: string): ChartFile[] {
  return [...files].flatMap(([whole, read]) => {
    const [, chart, path] = /^((?:charts\/[^/]+\/)*)(.*)$/s.exec(whole)!;
    if (/^charts\/[^/]+\.tgz$/.test(path)) return unpacked(archive(read()), `${prefix}${whole}/`);
    return { chart: prefix + chart, path, text: () => new TextDecoder().decode(read()) };
  });
}
