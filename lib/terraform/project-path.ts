import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { App, Lazy, TerraformStack, Token } from "cdktf";
import { IConstruct } from "constructs";

const HOME = /^~(?=$|[/\\])/;

/** Where a user's path is at synth: `~` is the home folder, and a relative path starts at cdktf.json. */
export function pathAtSynth(scope: IConstruct, path: string): string {
  return resolve(projectRoot(scope), path.replace(HOME, homedir));
}

/** The same path for Terraform and the program, which run in the stack's folder. It names nothing of this machine. */
export function pathAtDeploy(scope: IConstruct, path: string): string {
  if (Token.isUnresolved(path) || HOME.test(path) || isAbsolute(path)) return path;
  return `${wayBack(TerraformStack.of(scope))}/${posix.normalize(path.split(sep).join("/"))}`;
}

function projectRoot(scope: IConstruct): string {
  const configured = scope.node.tryGetContext("cdktfJsonPath") as string | undefined;
  if (configured) return dirname(configured);
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "cdktf.json"))) return folder;
  }
  return process.cwd();
}

function wayBack(stack: TerraformStack): string {
  const root = projectRoot(stack);
  return Lazy.stringValue({
    produce(): string {
      const folder = join(App.of(stack).outdir, "stacks", stack.node.id);
      // `Testing.synth` writes no folder, so its snapshots get the usual layout whatever the temporary outdir is.
      if (!existsSync(folder)) return "../../..";
      return relative(realpathSync(folder), realpathSync(root)).split(sep).join("/");
    },
  });
}
