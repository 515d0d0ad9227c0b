import { spawnSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { IConstruct } from "constructs";
import { fail } from "../../util/errors";

const REMEDY = "Download the release's standard-install.yaml yourself, and pass it in files.";

/** The path of a file that holds what the URLs do, as YAML documents. It is downloaded once for each machine. */
export function download(scope: IConstruct, urls: string[], sha256: string): string {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "cdktf-kube-lifecycle");
  const file = join(folder, `${sha256}.yaml`);
  const hashOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");
  if (existsSync(file) && hashOf(readFileSync(file)) === sha256) return file;

  // A constructor cannot wait for Node's own client, which also ignores the user's proxy.
  const options = ["--silent", "--show-error", "--fail", "--fail-early", "--location", "--max-time", "60"];
  const curl = spawnSync("curl", [...options, "--write-out", "---\\n", ...urls], { maxBuffer: 2 ** 26 });
  if (curl.status !== 0) {
    const why = curl.error?.message ?? curl.stderr.toString().trim();
    fail(scope, `Could not download from ${new URL(urls[0]).host} with curl: ${why}.`, REMEDY);
  }
  if (hashOf(curl.stdout) !== sha256) {
    fail(scope, `What came from ${new URL(urls[0]).host} does not have the pinned checksum.`, REMEDY);
  }
  // Another synth may be reading it.
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(draft, curl.stdout);
  renameSync(draft, file);
  return file;
}
