import { IConstruct } from "constructs";
import { packageAsset, packagePath } from "./shared";

const BUNDLE = "dist/program/kube-lifecycle.cjs";

/** For running the program at synth. */
export const PROGRAM_FILE = packagePath(BUNDLE);

/** Ships the program with a stack, and gives its path from that stack's folder. */
export function programAsset(scope: IConstruct): string {
  return packageAsset(scope, "program", BUNDLE);
}
