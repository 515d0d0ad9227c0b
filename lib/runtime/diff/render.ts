/** Has the stack's own Helm provider render the planned releases, in a folder and a state of their own. */
import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DiffInput, PlannedRelease, ReleaseSettings } from "../../protocol/diff";
import { DeclaredRelease } from "../../protocol/release-input";
import { Failure } from "../errors";
import { KubeClient } from "../kube/client";
import { HelmSecret, labelOf, recordOf, StoredRelease } from "../kube/helm";
import { History } from "../releases/history";
import { Mirror } from "./mirror";

/** None of these may lead that folder's Terraform to the stack's state, or its provider past the mirror. */
const LEFT_OUT = /^(KUBE_|HELM_(DRIVER|NAMESPACE|KUBE)|TF_(CLI_ARGS|DATA_DIR|WORKSPACE|CLOUD_|PLUGIN_CACHE|LOG))/;

export interface Job {
  readonly release: PlannedRelease;
  readonly declared: DeclaredRelease;
  /** What Helm upgrades. Absent for an install. */
  readonly history?: History;
}

/** `random` is the planned release once more. */
type Variant = "planned" | "random" | "unknown" | "secret";

/** Helm's record for each variant that the release has, or Helm's error. */
export type Renderings = Partial<Record<Variant, StoredRelease | string>>;

export async function renderAll(
  input: DiffInput,
  jobs: Job[],
  client: KubeClient | undefined,
): Promise<{ results: Renderings[]; mirror: Mirror }> {
  const mirror = new Mirror(client, new Map(jobs.flatMap(startOf)));
  const runs = jobs.flatMap((job, index) => {
    const { settings } = job.release;
    const variants = { ...settings, random: job.declared.chart ? settings?.planned : undefined };
    return Object.entries(variants).flatMap(([variant, one]) => {
      const name = `${variant}${index}`;
      return one ? { name, index, variant, settings: settingsFor(job, one, name) } : [];
    });
  });
  const results = jobs.map((): Renderings => ({}));
  if (runs.length === 0) return { results, mirror };

  // Beside the stack's folder, so that a path in the provider's settings leads to the same file.
  const folder = mkdtempSync(join(input.directory, "..", ".diff-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  // It holds secrets, and a signal would skip `finally`.
  process.once("exit", remove);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));
  try {
    const releases = Object.fromEntries(runs.map(({ name, settings }) => [name, settings]));
    writeFileSync(join(folder, "releases.json"), JSON.stringify(releases));
    writeFileSync(join(folder, "main.tf.json"), JSON.stringify(configOf(input, releases, await mirror.listen())));
    const plugins = resolve(process.env.TF_DATA_DIR ?? ".terraform", "providers");
    const init = await terraform(input, folder, "init", "-no-color", `-plugin-dir=${plugins}`);
    if (init.failed)
      throw new Failure(
        `The Helm provider cannot be started: ${init.output}`,
        "Run `terraform init` in the stack's folder.",
      );
    const errors = errorsIn((await terraform(input, folder, "apply", "-json", "-auto-approve", "-lock=false")).output);
    for (const { name, index, variant } of runs) {
      const stored = mirror.records.get(name);
      const error = errors.get(`helm_release.diff["${name}"]`) ?? [...errors.values()][0] ?? "Helm gave no reason";
      results[index][variant as Variant] = stored ? postRendered(jobs[index].release, stored) : error;
    }
    return { results, mirror };
  } finally {
    mirror.close();
    remove();
  }
}

/** The record that Helm upgrades from: as after a recovery, and with no objects for it to look for. */
function startOf({ release, history }: Job): [string, HelmSecret][] {
  if (!history) return [];
  const { stored } = history.current;
  const { version } = history.latest.stored;
  const config = release.oldValues === "reset" ? {} : stored.config;
  return [[labelOf(history), recordOf(history, { ...stored, version, config, manifest: "", hooks: [] })]];
}

function settingsFor({ release, history }: Job, settings: ReleaseSettings, name: string): object {
  const isLocal = /^\.\.?\//.test(String(settings.chart));
  const reused = release.oldValues === "reuse" ? [JSON.stringify(history?.current.stored.config ?? {})] : [];
  return {
    ...settings,
    ...(isLocal && { chart: resolve(String(settings.chart)) }),
    values: [...reused, ...(settings.values ?? [])],
    postrender: { binary_path: process.execPath, args: [process.argv[1], "capture", name] },
  };
}

/** The settings come from a file, so that none of their text is taken for a template. */
function configOf({ helm }: DiffInput, releases: Record<string, object>, host: string): object {
  const attributes = Object.values(releases).flatMap(Object.keys);
  const release = {
    for_each: '${jsondecode(file("releases.json"))}',
    ...Object.fromEntries(attributes.map((name) => [name, `\${try(each.value.${name}, null)}`])),
    upgrade_install: true,
    wait: false,
    disable_openapi_validation: true,
  };
  return {
    terraform: { required_providers: { helm: helm.requirement } },
    provider: { helm: { ...helm.settings, kubernetes: { host }, qps: 10_000, burst_limit: 10_000 } },
    resource: { helm_release: { diff: release } },
  };
}

function terraform({ helm }: DiffInput, cwd: string, ...args: string[]): Promise<{ failed: boolean; output: string }> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEFT_OUT.test(name)));
  const options = { cwd, env: { ...env, CHECKPOINT_DISABLE: "1" }, maxBuffer: Infinity };
  return new Promise((done) =>
    execFile(helm.terraform, [...args, "-input=false"], options, (error, stdout, stderr) =>
      done({ failed: !!error, output: stdout + stderr }),
    ),
  );
}

/** By address. Every release has one, as the mirror refuses its record. */
function errorsIn(output: string): Map<string | undefined, string> {
  type Diagnostic = { severity: string; summary: string; detail?: string; address?: string };
  const lines = output.split("\n").filter((line) => line.startsWith("{"));
  const errors = lines
    .flatMap((line) => (JSON.parse(line).diagnostic as Diagnostic | undefined) ?? [])
    .filter(({ severity }) => severity === "error");
  return new Map(errors.map(({ address, summary, detail }) => [address, detail || summary]));
}

function postRendered(
  { postRenderer: [command, ...args] }: PlannedRelease,
  stored: StoredRelease,
): StoredRelease | string {
  if (!command) return stored;
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    input: stored.manifest,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return status === 0 ? { ...stored, manifest: stdout } : `its post-renderer has failed: ${stderr ?? error?.message}`;
}
