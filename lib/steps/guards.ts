import { Chain, ControllerRecord } from "../model/chain";
import { CONTROLLERS, STAGES } from "../model/names";
import { asPlumbing } from "../model/placement";
import { releaseOf } from "../model/release";
import { Segment } from "../model/segment";
import { DeclaredInput, GuardInput } from "../protocol/input";
import { Element } from "../terraform/elements";
import { Look } from "./look";
import { ProgramStep } from "./step";
import { drainInput } from "./teardown";

/** On destroy, holds a controller back until nothing has its finalizers. */
export function guard(controller: ControllerRecord, segment: Segment, stageIndex: number): ProgramStep {
  const props = { cluster: segment.chain.cluster, command: "guard", when: "destroy", feature: "A guard" } as const;
  const step = ProgramStep.in(controller.construct, "guard", props);
  // In a later stage a drain would come too early, while other workloads still need their nodes.
  step.setInput({
    ...inputOf(controller, segment),
    drain: stageIndex === CONTROLLERS ? drainInput(segment) : undefined,
  });
  return asPlumbing(step, "guard");
}

/**
 * Does the same when a controller leaves the code. Terraform then drops its guard unrun, but it does run the
 * provisioner of a key that leaves a `for_each`.
 */
export function removalGuard(segment: Segment, controllers: ControllerRecord[]): ProgramStep {
  const { chain, scope } = segment;
  const props = { cluster: chain.cluster, command: "removal-guard", when: "destroy", feature: "A guard" } as const;
  const step = ProgramStep.in(scope, "removal_guard", props);
  const inputs = controllers.map((controller) => inputOf(controller, segment));
  const declared: DeclaredInput = {
    // All of them: one that only stops declaring its finalizers loses its key too, but is not being removed.
    controllers: chain.controllers.map((controller) => controller.scope.node.path).sort(),
    finalizers: declaredFinalizers(chain),
  };
  step.setInputs(Object.fromEntries(inputs.map((input) => [input.controller, input])), declared);
  return asPlumbing(step, "removal-guard");
}

function declaredFinalizers({ controllers }: Chain): string[] {
  const finalizers = controllers.flatMap(({ contract }) => contract.finalizes ?? []).flatMap((kind) => kind.finalizers);
  // A destroy provisioner can resolve no token.
  return [...new Set(finalizers.filter((name) => !name.includes("{TfToken[")))].sort();
}

function inputOf(
  controller: ControllerRecord,
  segment: Segment,
): Pick<GuardInput, "controller" | "marker" | "finalizes"> {
  return {
    controller: controller.scope.node.path,
    ...Look.of(segment).input,
    finalizes: controller.contract.finalizes ?? [],
  };
}

/** On destroy, holds a release back while an object needs it. A stage's teardown would come too early for this one. */
export function operatorGuard(release: Element, segment: Segment, stageIndex: number): ProgramStep {
  const props = {
    cluster: segment.chain.cluster,
    command: "operator-guard",
    when: "destroy",
    feature: "A guard",
  } as const;
  const step = ProgramStep.in(release, "guard", props);
  const input = { stage: STAGES[stageIndex], release: releaseOf(release), drain: drainInput(segment) };
  step.setInput({ ...Look.of(segment).input, ...input });
  return asPlumbing(step, "guard");
}
