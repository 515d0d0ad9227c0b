/**
 * A `count` must be known in the plan, so the ledger's steps cannot follow a value that is an attribute, a local or a data
 * source's. A release with such values has steps of its own, which they replace.
 */
import type { Release } from "@cdktf/provider-helm/lib/release";
import { Installation } from "../model/installation";
import { asPlumbing } from "../model/placement";
import { Segment } from "../model/segment";
import { attributeOf } from "../terraform/refer";
import { hcl } from "../terraform/text";
import { lateValues } from "./fingerprint";
import { Ledger } from "./ledger";
import { ProgramStep } from "./step";

export interface LateSteps {
  readonly release: Release;
  readonly stage: string;
  /** It comes just before the release. */
  readonly prepare: ProgramStep;
  /** These come after all releases, one after the other. Only the first to run has work to do. */
  readonly finish: ProgramStep;
}

export function lateSteps(
  segment: Segment,
  releases: [Installation, string][],
  done: Record<string, string>,
): LateSteps[] {
  const { chain } = segment;
  const ledger = Ledger.of(segment);
  return releases.flatMap(([installation, stage]) => {
    const { resource: release } = installation;
    const step = (id: string, command: string, input: object, trigger: unknown): ProgramStep => {
      const props = {
        cluster: chain.cluster,
        command,
        feature: "A release",
        timeoutSeconds: chain.timeout("teardown"),
      };
      const found = ProgramStep.in(release, id, { ...props, when: "create" });
      found.setInput({ ...ledger.input, ...input });
      found.attributes.triggers_replace = trigger;
      return asPlumbing(found, "ledger");
    };
    // An earlier wiring may have taken another stack's output for an attribute.
    const values = lateValues(installation) ?? (release.node.tryFindChild("prepare") && []);
    if (!values) return [];
    const prepare = step("prepare", "prepare-late", { stage }, hcl`sha256(jsonencode(${values}))`);
    return { release, stage, prepare, finish: step("finish", "finish", { done }, attributeOf(prepare, "id")) };
  });
}
