import { Element } from "../chain/elements";
import { NODES, STAGES } from "../chain/names";
import { pin } from "../chain/registry";
import { Segment } from "../chain/segment";
import type { SegmentPlan } from "../chain/wire-segment";
import { byPath } from "../common/names";
import { releaseOf } from "../kubernetes/release";
import { DrainInput } from "../program/input";
import { ProgramStep } from "../program/step";
import { drains } from "./drain-options";

/**
 * The step that runs just before a stage's members are destroyed. It has nothing that could replace it, and Terraform
 * does not run it when it leaves the code, so no change sets it off.
 */
export function teardown(
  { segment, marker }: SegmentPlan,
  index: number,
  inCluster: Element[],
): ProgramStep | undefined {
  const { chain, scope, isHome } = segment;
  const releases = inCluster.flatMap((member) => releaseOf(member, { withHooks: true }) ?? []);
  if (index < NODES || !marker || chain.options.orderingOnly || (!isHome && releases.length === 0)) return undefined;

  const props = { cluster: chain.cluster, command: "teardown", when: "destroy", feature: "A drain" } as const;
  const step = ProgramStep.in(scope, `${STAGES[index]}_teardown`, props);
  step.setInput({ stage: STAGES[index], marker: marker.input, drain: drainInput(segment), releases });
  return pin(step, "teardown");
}

/** Only the home stack drains: any other may be destroyed while the cluster lives on. */
export function drainInput({ chain, isHome }: Segment): DrainInput | undefined {
  if (!isHome || !drains(chain)) return undefined;
  const { namespaces, labels, excludeNamespaces, deleteVolumeClaims = false } = chain.options.drain ?? {};
  const contracts = [...chain.controllers].sort(byPath).map((controller) => controller._contract);
  const settleSeconds = Math.max(0, ...contracts.map((contract) => contract.settleSeconds ?? 0));
  return {
    scope: namespaces || labels ? { namespaces, labels } : undefined,
    excludeNamespaces,
    deleteVolumeClaims,
    settleSeconds: settleSeconds || undefined,
    rules: [
      ...contracts.flatMap((contract) =>
        (contract.drains ?? []).map((rule) => ({ ...rule, suspendPatch: JSON.stringify(rule.suspendPatch) })),
      ),
      ...chain.builtInDrains,
    ],
  };
}
