import { IConstruct } from "constructs";

const hooks = new WeakMap<IConstruct, (() => void)[]>();

/**
 * Runs once at synth, before any edge is drawn, so that the order of the user's calls does not matter.
 * Unlike an Aspect, it may still create references across stacks.
 */
export function beforeWiring({ node: { root } }: IConstruct, hook: () => void): void {
  if (!hooks.has(root)) hooks.set(root, []);
  hooks.get(root)!.push(hook);
}

export function runLateHooks(root: IConstruct): void {
  const due = hooks.get(root) ?? [];
  while (due.length > 0) due.shift()!();
}
