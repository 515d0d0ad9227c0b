/** Builds a kustomization at synth. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { App, Lazy, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { pathAtSynth } from "../terraform/project-path";
import { sharedInStack } from "../terraform/shared";
import { hcl } from "../terraform/text";
import { fail } from "../util/errors";
import { shortHash } from "../util/names";
import { requirePath, SourceFile } from "./files";

const BUILDERS = [
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
];

export function buildKustomization(scope: Construct, path: string): SourceFile {
  requirePath(scope, "kustomization", path);
  const text = build(scope, path);
  const stack = TerraformStack.of(scope);
  const root = join(App.of(scope).outdir, "stacks", stack.node.id);
  sharedInStack(scope, "secrets", (parent, id) => {
    rmSync(join(root, "secrets"), { recursive: true, force: true });
    return new Construct(parent, id);
  });
  // Terraform cannot run kustomize, so its Secrets wait in the stack's folder, where only this user can read them.
  const document = (index: number): string => {
    const file = `secrets/${shortHash(scope.node.path)}-${index}.yaml`;
    const produce = (): string => {
      // `Testing.synth` writes no folder.
      if (!existsSync(root)) return file;
      mkdirSync(join(root, "secrets"), { recursive: true, mode: 0o700 });
      writeFileSync(join(root, file), text.split(/(?<=\n)---/)[index], { mode: 0o600 });
      return file;
    };
    return hcl`file(${Lazy.stringValue({ produce })})`;
  };
  return { name: `the kustomization ${path}`, text, document };
}

function build(scope: Construct, path: string): string {
  const folder = pathAtSynth(scope, path);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    const remedy = "Pass the folder that holds kustomization.yaml. A relative path starts at cdktf.json.";
    fail(scope, `There is no folder at ${folder}.`, remedy);
  }
  for (const [program, verb] of BUILDERS) {
    const options = { encoding: "utf8", maxBuffer: Infinity, env: process.env } as const;
    const { error, status, stdout } = spawnSync(program, [verb, folder], options);
    if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOENT") continue;
    if (status === 0) return stdout;
    // Its errors quote whole objects and the literals of a secretGenerator.
    const remedy = `Run \`${program} ${verb} ${folder}\` to see why. Its message is not shown here, as it may quote a Secret.`;
    fail(scope, `The kustomization ${path} does not build.`, remedy);
  }
  return fail(scope, "kustomization needs kustomize or kubectl, and neither is on PATH.", "Install one of them.");
}
