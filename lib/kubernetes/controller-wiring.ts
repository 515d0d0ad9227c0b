/** Gives controllers their probes and guards, and orders them by their contracts. */
import { Annotations, TerraformStack } from "cdktf";
import { Chain } from "../chain/chain";
import { Check } from "../chain/check";
import { Edges } from "../chain/edges";
import { Element, isOrdered } from "../chain/elements";
import { usesProviderOf } from "../chain/members";
import { Membership } from "../chain/membership";
import { CONTROLLERS, STAGES } from "../chain/names";
import { probe, releaseChecks } from "../chain/probe";
import { Segment } from "../chain/segment";
import type { SegmentPlan } from "../chain/wire-segment";
import { fail } from "../common/errors";
import { byPath } from "../common/names";
import { guard, removalGuard } from "../teardown/guards";
import { Controller } from "./controller";

type PlanOf = (segment: Segment) => SegmentPlan;

export function addControllerParts(chain: Chain, membership: Membership, planOf: PlanOf, edges: Edges): void {
  if (chain.options.orderingOnly) return chain.controllers.forEach(warnUnguarded);
  const join = (plan: SegmentPlan, element: Element, index: number, after: Element[]): void => {
    membership.add(element, plan.segment.stages[STAGES[index]]);
    plan.members[index].push(element);
    edges.add(element, after);
  };

  const guarded = new Map<Segment, { controller: Controller; installed: Element[]; index: number }[]>();
  for (const controller of [...chain.controllers].sort(byPath)) {
    const plan = planOf(chain.segment(TerraformStack.of(controller)));
    const { segment } = plan;
    const { crds = [], webhooks = [], checks = [], finalizes = [] } = controller._contract;
    const own = membership.stageOf(controller)!._index;
    // Before there are nodes it can neither answer nor finalize.
    const index = Math.max(own, CONTROLLERS);
    const installed = partsOf(controller, membership);
    const before = [...installed];

    if (finalizes.length > 0) {
      const step = guard(controller, plan, index);
      join(plan, step, index, installed);
      before.push(step);
      guarded.set(segment, [...(guarded.get(segment) ?? []), { controller, installed, index }]);
    }

    const declared = [...crds.map(Check.crd), ...webhooks.map((name) => Check.webhook(name)), ...checks];
    const inputs = declared.map((check) => check._input);
    if (own < CONTROLLERS) {
      plan.checks[CONTROLLERS].push(...inputs);
      continue;
    }
    inputs.push(
      ...releaseChecks(
        installed.filter((member) => usesProviderOf(member, segment)),
        true,
      ),
    );
    if (inputs.length === 0) continue;
    const subject = controller.node.scope!.node.path;
    const props = { subject, checks: inputs, members: installed, timeoutSeconds: chain.timeout("controllers") };
    join(plan, probe(controller, "probe", chain, props), index, before);
  }

  // Also where no controller is left, as it is the removal of the last one that it must see.
  for (const segment of [...chain.segments.values()].filter(({ providers }) => providers)) {
    const entries = guarded.get(segment) ?? [];
    const step = removalGuard(
      planOf(segment),
      entries.map(({ controller }) => controller),
    );
    const index = Math.max(CONTROLLERS, ...entries.map((entry) => entry.index));
    join(
      planOf(segment),
      step,
      index,
      entries.flatMap(({ installed }) => installed),
    );
  }
}

export function orderControllers(chain: Chain, membership: Membership, planOf: PlanOf, edges: Edges): void {
  const controllers = [...chain.controllers].sort(byPath);
  const indexOf = (controller: Controller): number => membership.stageOf(controller)!._index;
  const providersOf = (name: string, asker: Controller): Controller[] =>
    controllers.filter((other) => other !== asker && other._contract.provides?.includes(name));
  const path = (controller: Controller): string => controller.node.scope!.node.path;

  for (const controller of controllers) {
    const { needs = [], after = [], conflicts = [] } = controller._contract;
    for (const name of conflicts) {
      const [rival] = providersOf(name, controller);
      if (rival) fail(controller.node.scope!, `It conflicts with ${path(rival)} over "${name}".`, "Keep only one.");
    }
    for (const name of [...needs, ...after]) {
      const providers = providersOf(name, controller);
      const inTime = providers.filter((provider) => indexOf(provider) <= indexOf(controller));
      if (inTime.length === 0 && needs.includes(name)) {
        const who = providers[0] ? `${path(providers[0])} provides only in a later stage` : "no controller provides";
        fail(
          controller.node.scope!,
          `It needs "${name}", which ${who}.`,
          "Add one to its stage, or to an earlier one.",
        );
      }
      const earlier = inTime.flatMap((provider) => partsOf(provider, membership));
      const later = partsOf(controller, membership).filter(
        (part) => membership.stageOf(part)!._index === indexOf(controller),
      );
      for (const part of later) edges.add(part, earlier);
    }
  }

  // From its registration until its pods answer, a webhook fails every request that it intercepts. So nothing else in
  // its stage runs meanwhile, except what the controller itself needs.
  const gates = controllers.filter((item) => item._contract.webhooks?.length && indexOf(item) >= CONTROLLERS);
  const rank = (controller: Controller): number => (controller._contract.interceptsServices ? 0 : 1);
  for (const gate of gates.sort((a, b) => rank(a) - rank(b))) {
    const parts = partsOf(gate, membership);
    const upstream = edges.upstreamOf(parts, membership.stageOf(gate)!);
    const ready = parts.filter((part) => part.node.scope === gate).slice(-1);
    const { members } = planOf(chain.segment(TerraformStack.of(gate)));
    for (const member of members[indexOf(gate)]) {
      if (!upstream.has(member)) edges.add(member, ready.length > 0 ? ready : parts);
    }
  }
}

/** The members below a controller's scope, up to its own stage. Its guard and then its probe come last. */
function partsOf(controller: Controller, membership: Membership): Element[] {
  const own = membership.stageOf(controller)!._index;
  const below = controller.node.scope!.node.findAll().filter(isOrdered);
  return below.filter((element) => (membership.stageOf(element)?._index ?? Infinity) <= own);
}

const warned = new WeakSet<Controller>();

function warnUnguarded(controller: Controller): void {
  const { webhooks, finalizes, drains } = controller._contract;
  if (warned.has(controller) || !(webhooks?.length || finalizes?.length || drains?.length)) return;
  warned.add(controller);
  Annotations.of(controller).addWarning(
    "With orderingOnly this controller is only ordered: nothing waits for its webhooks or finalizers.",
  );
}
