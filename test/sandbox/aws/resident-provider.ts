import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type SandboxProcess, startProcess } from "../../../lib/rehearsal/sandbox/support/process";
import { waitFor } from "../../../lib/rehearsal/sandbox/support/wait";
import type { Project } from "../terraform/project";

// Otherwise it writes each call and each request to its output.
const LOGGERS = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "PROVIDER_AWS", "AWS_BASE"];
const QUIET = Object.fromEntries(LOGGERS.map((name) => [`TF_LOG_${name}`, "off"]));

function printed(program: SandboxProcess, pattern: RegExp): Promise<RegExpExecArray> {
  return waitFor("the AWS provider to listen", () => {
    if (!program.running) throw new Error(`The AWS provider did not start:\n${program.output}`);
    return pattern.exec(program.stdout);
  });
}

/**
 * Terraform starts the AWS provider up to four times in a command, at nearly a CPU second each. This starts the same
 * program once, behind schema-filter.mjs. In `env`, which includes `own`, Terraform attaches to it.
 *
 * It holds one configuration at a time, so the app may have no alias and its stacks must run in turn. It keeps the
 * environment that it started with, so another caller needs another.
 */
export async function residentProvider(project: Project, own: Record<string, string> = {}) {
  // Runs on another engine are there to show what that engine does by itself.
  if (project.engine !== "terraform") return { env: own, stop: async () => {} };
  const folder = join(project.dir, ".mirror/registry.terraform.io/hashicorp/aws");
  const file = readdirSync(folder, { recursive: true, encoding: "utf8" }).find((one) => one.includes("provider-aws"))!;
  const provider = startProcess(join(folder, file), ["-debug"], { env: { ...project.env, ...QUIET, ...own } });
  const listener = JSON.parse((await printed(provider, /TF_REATTACH_PROVIDERS='\{"[^"]+":(.*)\}'/))[1]);

  const socket = `${listener.Addr.String}-filter`;
  const args = [join(__dirname, "schema-filter.mjs"), listener.Addr.String, socket, project.dir];
  const filter = startProcess(process.execPath, args);
  await printed(filter, /listening/);

  const attached = { "hashicorp/aws": { ...listener, Addr: { ...listener.Addr, String: socket } } };
  const stop = async () => void (await Promise.all([filter.stop(), provider.stop()]));
  return { env: { ...own, TF_REATTACH_PROVIDERS: JSON.stringify(attached) }, stop };
}
