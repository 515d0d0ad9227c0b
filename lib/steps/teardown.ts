import { NODES, STAGES } from "../model/names";
import { asPlumbing } from "../model/placement";
import { releaseOf } from "../model/release";
import { Segment } from "../model/segment";
import { DrainInput } from "../protocol/input";
import { Element } from "../terraform/elements";
import { Marker } from "./marker";
import { ProgramStep } from "./step";

/**
 * The step that runs just before a stage's members are destroyed. It has nothing that could replace it, and Terraform
 * does not run it when it leaves the code, so no change sets it off.
 */
export function teardown(
  segment: Segment,
  marker: Marker | undefined,
  index: number,
  inCluster: Element[],
): ProgramStep | undefined {
  const { chain, scope, isHome } = segment;
  const releases = inCluster.flatMap((member) => releaseOf(member, { withHooks: true }) ?? []);
  if (index < NODES || !marker || chain.options.orderingOnly || (!isHome && releases.length === 0)) return undefined;

  const props = { cluster: chain.cluster, command: "teardown", when: "destroy", feature: "A drain" } as const;
  const step = ProgramStep.in(scope, `${STAGES[index]}_teardown`, props);
  step.setInput({ stage: STAGES[index], marker: marker.input, drain: drainInput(segment), releases });
  return asPlumbing(step, "teardown");
}

/** Only the home stack drains: any other may be destroyed while the cluster lives on. */
export function drainInput({ chain, isHome }: Segment): DrainInput | undefined {
  if (!isHome || !chain.drains) return undefined;
  const { namespaces, labels, excludeNamespaces, deleteVolumeClaims = false } = chain.options.drain ?? {};
  const contracts = chain.controllers.map(({ contract }) => contract);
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
