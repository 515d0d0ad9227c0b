/** Asks Terraform itself about its state and its saved plans. Neither question takes a lock. */
import { spawnSync } from "node:child_process";
import type { ReleaseInput } from "../protocol/input";
import { terraformProcess } from "./terraform-run";

export interface Tracked extends ReleaseInput {
  /** Without an instance's key. */
  readonly address: string;
}

/** Undefined if Terraform cannot be run, or fails. */
function ask<T>(...args: string[]): T | undefined {
  const binaries = [terraformProcess()?.args[0], process.env.TERRAFORM_BINARY_NAME, "terraform", "tofu"];
  const env = { ...process.env, TF_CLI_ARGS: undefined };
  for (const binary of binaries.filter((one) => one !== undefined)) {
    const { error, status, stdout } = spawnSync(binary, args, { env, encoding: "utf8", maxBuffer: Infinity });
    if (!error) return status === 0 && stdout.startsWith("{") ? (JSON.parse(stdout) as T) : undefined;
  }
  return undefined;
}

/** The releases of one Helm provider, as they were in the state before this run's refresh. */
export function releasesInState(alias: string): Tracked[] | undefined {
  type Resource = {
    module?: string;
    type: string;
    name: string;
    provider: string;
    instances: { attributes: ReleaseInput }[];
  };
  return ask<{ resources?: Resource[] }>("state", "pull")
    ?.resources?.filter(({ type, provider }) => type === "helm_release" && provider.endsWith(`].${alias}`))
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ attributes }) => ({
        address: [module, type, name].filter(Boolean).join("."),
        namespace: attributes.namespace,
        name: attributes.name,
      })),
    );
}

const deletions = new Map<string, string[] | undefined>();

/** Whether it deletes a resource for good, and does not replace it. */
export function savedPlanDeletes(plan: string, address: string): boolean | undefined {
  if (!deletions.has(plan)) {
    type Plan = { resource_changes?: { address: string; change: { actions: string[] } }[] };
    const changes = ask<Plan>("show", "-json", plan)?.resource_changes;
    deletions.set(
      plan,
      changes?.filter(({ change }) => change.actions.join() === "delete").map((one) => one.address),
    );
  }
  return deletions.get(plan)?.includes(address);
}
