/** Reads what is deployed from Terraform's state, and has the program ask the cluster. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { stringsAt } from "../inspect/json";
import { InspectError, Stack } from "../inspect/model";
import { SessionInput } from "../protocol/input";
import { PreviewInput } from "../protocol/release-input";

interface Attributes {
  readonly input?: { value: SessionInput };
  readonly triggers_replace?: { value: unknown };
  readonly name?: string;
  readonly namespace?: string;
  readonly metadata?: { uid?: string }[];
}

interface State {
  readonly resources?: {
    mode: string;
    module?: string;
    type: string;
    name: string;
    instances: { attributes: Attributes }[];
  }[];
}

/** In the order of a destroy. Stacks with no cluster of this library's are left out. */
export function readDeployed(stacks: readonly Stack[]): PreviewInput[] {
  return stacks
    .filter(({ chains }) => chains.length > 0)
    .toReversed()
    .map((stack) => {
      const instances = (stateOf(stack).resources ?? [])
        .filter(({ mode }) => mode === "managed")
        .flatMap(({ module, type, name, instances: all }) => {
          // Terraform runs no provisioner of a resource that has left the code.
          const block = stack.blocks.get(module?.split(/[.[]/, 2).join(".") ?? `${type}.${name}`);
          return all.map(({ attributes }) => ({
            block,
            type,
            address: [module, type, name].filter(Boolean).join("."),
            attributes,
          }));
        });
      const steps = instances.flatMap(({ block, attributes: { input, triggers_replace: held } }) => {
        const [command] = block?.plumbing ? stringsAt(block.config, "provisioner.local-exec.command") : [];
        return command && command !== "finish" && input?.value.marker
          ? { command, input: input.value, secrets: held?.value }
          : [];
      });
      const managed = instances.flatMap(({ block, type, address, attributes: { name, namespace, metadata } }) => {
        if (!block?.member || !/^(kubernetes_|helm_release$)/.test(type)) return [];
        const { chain, stage } = block.member;
        const what =
          type === "helm_release" ? { release: { namespace: namespace!, name: name! } } : { uid: metadata?.[0]?.uid };
        return { cluster: chain.cluster, stage, address, ...what };
      });
      return { stack: stack.name, directory: stack.directory!, steps, managed };
    });
}

/** Runs a command of the program that was synthesized with the stacks. Their secrets go through standard input. */
export function askCluster<T>(command: string, stacks: PreviewInput[]): T[] {
  const [first] = stacks.filter(({ steps }) => steps.length > 0);
  if (!first) return [];
  const assets = join(first.directory, "assets");
  const program = readdirSync(assets, { recursive: true, encoding: "utf8" }).find((file) =>
    file.endsWith("kube-lifecycle.cjs"),
  );
  const options = { input: JSON.stringify(stacks), encoding: "utf8", maxBuffer: Infinity } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(assets, program!), command], options);
  if (status !== 0) throw new InspectError(stderr.trim());
  return JSON.parse(stdout) as T[];
}

function stateOf({ name, directory }: Stack): State {
  const binary = process.env.TERRAFORM_BINARY_NAME || "terraform";
  const terraform = (...args: string[]): string => {
    const { error, status, stdout, stderr } = spawnSync(binary, args, {
      cwd: directory,
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    if (error) throw new InspectError(`Cannot run ${binary}. Put it on PATH, or set TERRAFORM_BINARY_NAME.`);
    if (status !== 0) throw new InspectError(`Cannot read the state of the stack "${name}":\n${stderr.trim()}`);
    return stdout;
  };
  if (!existsSync(join(directory!, ".terraform"))) terraform("init", "-input=false", "-no-color");
  return JSON.parse(terraform("state", "pull").trim() || "{}") as State;
}
