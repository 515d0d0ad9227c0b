/**
 * A `count` must be known in the plan, so the ledger's steps cannot follow a value that is an attribute, a local or a data
 * source's. A release with such values has a step of its own, which they replace.
 */
import type { Release } from "@cdktf/provider-helm/lib/release";
import { Installation } from "../model/installation";
import { asPlumbing } from "../model/placement";
import { Segment } from "../model/segment";
import { addressOf } from "../terraform/elements";
import { attributeOf } from "../terraform/refer";
import { hcl } from "../terraform/text";
import { shortHash } from "../util/names";
import { lateValues } from "./fingerprint";
import { Ledger } from "./ledger";
import { ProgramStep } from "./step";

export interface LateSteps {
  /** Each comes just before its release. */
  readonly prepare: Map<Release, ProgramStep>;
  /** It comes last, if any of those has run. */
  readonly finish?: ProgramStep;
}

export function lateSteps(
  segment: Segment,
  releases: [Installation, string][],
  done: Record<string, string>,
): LateSteps {
  const { chain } = segment;
  const ledger = Ledger.of(segment);
  const step = (id: string, command: string, input: object, trigger: unknown): ProgramStep => {
    const props = {
      cluster: chain.cluster,
      command,
      when: "create",
      feature: "A release",
      timeoutSeconds: chain.timeout("teardown"),
    } as const;
    const found = (ledger.node.tryFindChild(id) as ProgramStep) ?? new ProgramStep(ledger, id, props);
    found.setInput({ ...ledger.input, ...input });
    found.attributes.triggers_replace = hcl`sha256(jsonencode(${trigger}))`;
    return asPlumbing(found, "ledger");
  };

  const prepare = new Map<Release, ProgramStep>();
  for (const [installation, stage] of releases) {
    const id = `late_${shortHash(addressOf(installation.resource))}`;
    // An earlier wiring may have taken another stack's output for an attribute.
    const values = lateValues(installation) ?? (ledger.node.tryFindChild(id) && []);
    if (values) prepare.set(installation.resource, step(id, "prepare-late", { stage }, values));
  }
  const ids = [...prepare.values()].map((one) => attributeOf(one, "id"));
  return { prepare, finish: ids.length > 0 ? step("late_finish", "finish", { done }, ids) : undefined };
}
