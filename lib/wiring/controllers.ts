/** Gives controllers their probes and guards, and orders them by their contracts. */
import { TerraformStack } from "cdktf";
import { Chain, ControllerRecord } from "../model/chain";
import { Check } from "../model/check";
import { isOrdered } from "../model/member";
import { CONTROLLERS, STAGES } from "../model/names";
import { Segment } from "../model/segment";
import { guard, removalGuard } from "../steps/guards";
import { probe, releaseChecks } from "../steps/probe";
import { Element } from "../terraform/elements";
import { append } from "../util/collections";
import { fail, warn } from "../util/errors";
import { Edges } from "./edges";
import { usesProviderOf } from "./members";
import { Membership } from "./membership";
import type { SegmentPlan } from "./plan";

/** What the library's own controllers provide. Such a name is spelt right, however close a user's own is to it. */
const WELL_KNOWN = [
  "dns",
  "cni",
  "load-balancer",
  "ingress",
  "cert-manager",
  "external-dns",
  "ebs-csi",
  "efs-csi",
  "karpenter",
  "gitops",
  "external-secrets",
];

type PlanOf = (segment: Segment) => SegmentPlan;

export function addControllerParts(chain: Chain, membership: Membership, planOf: PlanOf, edges: Edges): void {
  if (chain.options.orderingOnly) return chain.controllers.forEach(warnUnguarded);
  const join = (plan: SegmentPlan, element: Element, index: number, after: Element[]): void => {
    membership.add(element, plan.segment.stages[STAGES[index]]);
    plan.members[index].push(element);
    edges.add(element, after);
  };

  const guarded = new Map<Segment, { controller: ControllerRecord; installed: Element[]; index: number }[]>();
  for (const controller of chain.controllers) {
    const plan = planOf(Segment.of(chain, TerraformStack.of(controller.scope)));
    const { segment } = plan;
    const { crds = [], webhooks = [], checks = [], finalizes = [] } = controller.contract;
    const own = membership.stageOf(controller.construct)!._index;
    // Before there are nodes it can neither answer nor finalize.
    const index = Math.max(own, CONTROLLERS);
    const installed = partsOf(controller, membership);
    const before = [...installed];

    if (finalizes.length > 0) {
      const step = guard(controller, segment, index);
      join(plan, step, index, installed);
      before.push(step);
      append(guarded, segment, { controller, installed, index });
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
        "ready",
      ),
    );
    if (inputs.length === 0) continue;
    const subject = controller.scope.node.path;
    const props = { subject, checks: inputs, members: installed, timeoutSeconds: chain.timeout("controllers") };
    join(plan, probe(controller.construct, "probe", chain, props), index, before);
  }

  // Also where no controller is left, as it is the removal of the last one that it must see.
  for (const segment of Segment.allOf(chain).filter(({ providers }) => providers)) {
    const entries = guarded.get(segment) ?? [];
    const step = removalGuard(
      segment,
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
  const { controllers } = chain;
  const indexOf = (controller: ControllerRecord): number => membership.stageOf(controller.construct)!._index;
  const providersOf = (name: string, asker: ControllerRecord): ControllerRecord[] =>
    controllers.filter((other) => other !== asker && other.contract.provides?.includes(name));
  const path = (controller: ControllerRecord): string => controller.scope.node.path;

  for (const controller of controllers) {
    const { needs = [], after = [], conflicts = [] } = controller.contract;
    for (const name of conflicts) {
      const [rival] = providersOf(name, controller);
      if (rival) fail(controller.scope, `It conflicts with ${path(rival)} over "${name}".`, "Keep only one.");
    }
    for (const name of [...needs, ...after]) {
      const providers = providersOf(name, controller);
      const inTime = providers.filter((provider) => indexOf(provider) <= indexOf(controller));
      if (inTime.length === 0 && needs.includes(name)) {
        const who = providers[0] ? `${path(providers[0])} provides only in a later stage` : "no controller provides";
        fail(controller.scope, `It needs "${name}", which ${who}.`, "Add one to its stage, or to an earlier one.");
      }
      if (providers.length === 0 && !WELL_KNOWN.includes(name)) warnIfMisspelt(controller, name, controllers);
      const earlier = inTime.flatMap((provider) => partsOf(provider, membership));
      const later = partsOf(controller, membership).filter(
        (part) => membership.stageOf(part)!._index === indexOf(controller),
      );
      for (const part of later) edges.add(part, earlier);
    }
  }

  // From its registration until its pods answer, a webhook fails every request that it intercepts. So nothing else in
  // its stage runs meanwhile, except what the controller itself needs.
  const gates = controllers.filter((item) => item.contract.webhooks?.length && indexOf(item) >= CONTROLLERS);
  const rank = (controller: ControllerRecord): number => (controller.contract.interceptsServices ? 0 : 1);
  for (const gate of gates.sort((a, b) => rank(a) - rank(b))) {
    const parts = partsOf(gate, membership);
    const upstream = edges.upstreamOf(parts, membership.stageOf(gate.construct)!);
    const ready = parts.filter((part) => part.node.scope === gate.construct).slice(-1);
    const { members } = planOf(Segment.of(chain, TerraformStack.of(gate.scope)));
    for (const member of members[indexOf(gate)]) {
      if (!upstream.has(member)) edges.add(member, ready.length > 0 ? ready : parts);
    }
  }
}

/** The members below a controller's scope, up to its own stage. Its guard and then its probe come last. */
function partsOf(controller: ControllerRecord, membership: Membership): Element[] {
  const own = membership.stageOf(controller.construct)!._index;
  const below = controller.scope.node.findAll().filter(isOrdered);
  return below.filter((element) => (membership.stageOf(element)?._index ?? Infinity) <= own);
}

/** A name in `after` that nothing provides is no fault, as the cluster may simply lack that controller. */
function warnIfMisspelt({ scope, contract }: ControllerRecord, name: string, controllers: ControllerRecord[]): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most apps never get here
  const { distance } = require("fastest-levenshtein") as typeof import("fastest-levenshtein");
  const provided = controllers.flatMap((other) => (other.contract === contract ? [] : (other.contract.provides ?? [])));
  const meant = provided.find(
    (other) => distance(name.toLowerCase(), other.toLowerCase()) <= (other.length > 5 ? 2 : 1),
  );
  if (meant) warn(scope, `after names "${name}", which no controller provides.`, `Did you mean "${meant}"?`);
}

function warnUnguarded({ construct, contract: { webhooks, finalizes, drains } }: ControllerRecord): void {
  if (!(webhooks?.length || finalizes?.length || drains?.length)) return;
  warn(
    construct,
    "With orderingOnly this controller is only ordered:",
    "nothing waits for its webhooks or finalizers.",
  );
}
