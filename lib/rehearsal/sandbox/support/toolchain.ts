import { join, resolve } from "node:path";
import { startProcess } from "./process";

export const repositoryRoot = resolve(__dirname, "../../../..");

export interface Toolchain {
  readonly prefix: string;
  readonly bin: string;
}

const installed = new Map<string, Promise<Toolchain>>();

/** One of the environments in scripts/toolchain.mjs, installed first if need be. */
export function toolchain(name: "main" | "terraform-1.5.7" | "node-22" | "awscli" = "main"): Promise<Toolchain> {
  if (!installed.has(name)) installed.set(name, install(name));
  return installed.get(name)!;
}

async function install(name: string): Promise<Toolchain> {
  const script = join(repositoryRoot, "scripts/toolchain.mjs");
  const installer = startProcess(process.execPath, [script, name], { env: process.env });
  if ((await installer.exited) !== 0) throw new Error(installer.output);
  const prefix = installer.stdout.trim();
  return { prefix, bin: join(prefix, "bin") };
}
