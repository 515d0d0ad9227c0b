import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const CDK_VERSION = "2.278.0";
const dependencies = {
  "aws-cdk-lib": CDK_VERSION,
  "@aws-cdk/lambda-layer-kubectl-v35": "2.2.2",
  constructs: "10.8.1",
};

/** A folder in the user's cache with aws-cdk-lib in its node_modules, installed first if need be. */
export function awsCdkFolder(): string {
  const manifest = JSON.stringify({ private: true, dependencies });
  const name = `aws-cdk-${createHash("sha256").update(manifest).digest("hex").slice(0, 12)}`;
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "cdktf-kube-lifecycle", name);
  const complete = join(folder, ".complete");
  if (existsSync(complete)) return folder;

  console.error(`Installing aws-cdk-lib into ${folder}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), manifest);
  const args = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", args, { cwd: folder, stdio: ["ignore", 2, 2] });
  writeFileSync(complete, "");
  return folder;
}
