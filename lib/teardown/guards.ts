import { CONTROLLERS } from "../chain/names";
import { pin } from "../chain/registry";
import type { SegmentPlan } from "../chain/wire-segment";
import type { Controller } from "../kubernetes/controller";
import { DeclaredInput, GuardInput } from "../program/input";
import { ProgramStep } from "../program/step";
import { drainInput } from "./teardown";

/** On destroy, holds a controller back until nothing has its finalizers. */
export function guard(controller: Controller, plan: SegmentPlan, stageIndex: number): ProgramStep {
  const { segment } = plan;
  const props = { cluster: segment.chain.cluster, command: "guard", when: "destroy", feature: "A guard" } as const;
  const step = ProgramStep.in(controller, "guard", props);
  // In a later stage a drain would come too early, while other workloads still need their nodes.
  step.setInput({ ...inputOf(controller, plan), drain: stageIndex === CONTROLLERS ? drainInput(segment) : undefined });
  return pin(step, "guard");
}

/**
 * Does the same when a controller leaves the code. Terraform then drops its guard unrun, but it does run the
 * provisioner of a key that leaves a `for_each`.
 */
export function removalGuard(plan: SegmentPlan, controllers: Controller[]): ProgramStep {
  const { chain, scope } = plan.segment;
  const props = { cluster: chain.cluster, command: "removal-guard", when: "destroy", feature: "A guard" } as const;
  const step = ProgramStep.in(scope, "removal_guard", props);
  const inputs = controllers.map((controller) => inputOf(controller, plan));
  const finalizers = chain.controllers
    .flatMap(({ _contract }) => _contract.finalizes ?? [])
    .flatMap((kind) => kind.finalizers);
  const declared: DeclaredInput = {
    // All of them: one that only stops declaring its finalizers loses its key too, but is not being removed.
    controllers: chain.controllers.map((controller) => controller.node.scope!.node.path).sort(),
    // A destroy provisioner can resolve no token.
    finalizers: [...new Set(finalizers.filter((name) => !name.includes("{TfToken[")))].sort(),
  };
  step.setInputs(Object.fromEntries(inputs.map((input) => [input.controller, input])), declared);
  return pin(step, "removal-guard");
}

function inputOf(
  controller: Controller,
  { marker }: SegmentPlan,
): Pick<GuardInput, "controller" | "marker" | "finalizes"> {
  return {
    controller: controller.node.scope!.node.path,
    marker: marker!.input,
    finalizes: controller._contract.finalizes ?? [],
  };
}
