import { IConstruct } from "constructs";
import { registryOf } from "./registry";

/**
 * Runs once at synth, before any edge is drawn, so that the order of the user's calls does not matter.
 * Unlike an Aspect, it may still create references across stacks.
 */
export function beforeWiring(scope: IConstruct, hook: () => void): void {
  registryOf(scope).hooks.push(hook);
}
