import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { startProcess, tempDir } from "../../lib/rehearsal/sandbox/support/process";
import { repositoryRoot } from "./root";
import type { Build } from "./terraform/project";

/** Each wrote a state format of its own, oldest first. */
export const RELEASES = ["eaca420", "99acdea"] as const;
export type ReleaseName = (typeof RELEASES)[number];

const COMMITS: Record<ReleaseName, string> = {
  eaca420: "eaca42061a3180856b4555410b2152cc998dd242",
  "99acdea": "99acdeabf92d0f581a5a468399c1cb86bd1d7166",
};
const PACKAGE = "cdktf-kube-lifecycle";

/** The public modules of one version. A release has today's types, so use only what both have. */
export interface Library {
  readonly root: typeof import("cdktf-kube-lifecycle");
  readonly eks: typeof import("cdktf-kube-lifecycle/eks");
  readonly aks: typeof import("cdktf-kube-lifecycle/aks");
  readonly gke: typeof import("cdktf-kube-lifecycle/gke");
  readonly controllers: typeof import("cdktf-kube-lifecycle/controllers");
}

export interface Release extends Library {
  /** An example as it was released, on any library. It must import only packages. */
  example(name: string, library: Library): Build;
}

/** The library in this checkout. */
export function today(): Library {
  return {
    root: require("cdktf-kube-lifecycle"),
    eks: require("cdktf-kube-lifecycle/eks"),
    aks: require("cdktf-kube-lifecycle/aks"),
    gke: require("cdktf-kube-lifecycle/gke"),
    controllers: require("cdktf-kube-lifecycle/controllers"),
  };
}

const loaded = new Map<string, Promise<Release>>();

/** An earlier release, built from git history if need be. */
export function released(name: ReleaseName): Promise<Release> {
  if (!RELEASES.includes(name)) throw new Error(`There is no release "${name}". Use one of: ${RELEASES.join(", ")}.`);
  if (!loaded.has(name)) loaded.set(name, built(COMMITS[name]).then(load));
  return loaded.get(name)!;
}

function load(cached: string): Release {
  // Checkouts share the cache, and the release must find this one's cdktf and constructs.
  const { path } = tempDir("release");
  cpSync(cached, path, { recursive: true });
  linkModules(path);
  const entry = (folder: string) => require(join(path, "dist", folder, "index.js"));
  return {
    root: entry("."),
    eks: entry("eks"),
    aks: entry("aks"),
    gke: entry("gke"),
    controllers: entry("controllers"),
    example: (name, library) => buildOf(join(path, "examples", `${name}.ts`), library),
  };
}

/** Runs the file by hand, because jest and tsx would resolve our package's name to today's code. */
function buildOf(file: string, { root, eks, aks, gke, controllers }: Library): Build {
  const ours: Record<string, unknown> = {
    [PACKAGE]: root,
    [`${PACKAGE}/eks`]: eks,
    [`${PACKAGE}/aks`]: aks,
    [`${PACKAGE}/gke`]: gke,
    [`${PACKAGE}/controllers`]: controllers,
  };
  const resolve = (id: string) => {
    if (id in ours) return ours[id];
    if (id.startsWith(PACKAGE) || id.startsWith(".")) throw new Error(`${file} imports ${id}, which is not supported.`);
    return require(id);
  };
  const { code } = transformSync(readFileSync(file, "utf8"), { loader: "ts", format: "cjs" });
  const example = { exports: {} as { build: Build } };
  new Function("require", "module", code)(resolve, example);
  return example.exports.build;
}

/** A folder in the user's cache with the commit's package and examples. */
async function built(commit: string): Promise<string> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), PACKAGE);
  const folder = join(cache, `release-${commit}`);
  if (existsSync(folder)) return folder;

  await run(repositoryRoot, "git", "cat-file", "-e", `${commit}^{commit}`).catch((error) => {
    const cure = "Use a full clone, or run `git fetch --unshallow` in a shallow one.";
    throw new Error(`The upgrade tests build commit ${commit}, which git cannot find. ${cure}\n${error.message}`);
  });
  const source = tempDir("release-source");
  await run(repositoryRoot, "git", "archive", `--output=${join(source.path, "source.tar")}`, commit);
  await run(source.path, "tar", "-xf", "source.tar");
  linkModules(source.path);
  await run(source.path, process.execPath, "scripts/build.mjs");

  // The folder appears by a rename, so it is whole or absent. Of workers that build at once, the first wins.
  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    for (const name of ["package.json", "dist", "assets", "examples"]) {
      cpSync(join(source.path, name), join(draft, name), { recursive: true });
    }
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (!existsSync(folder)) throw error;
  }
  await source.remove();
  return folder;
}

function linkModules(folder: string): void {
  symlinkSync(join(repositoryRoot, "node_modules"), join(folder, "node_modules"));
}

async function run(cwd: string, command: string, ...args: string[]): Promise<void> {
  const child = startProcess(command, args, { cwd, env: process.env });
  if ((await child.exited) !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${child.output}`);
}
