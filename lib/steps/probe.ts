import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { asPlumbing } from "../model/placement";
import { releaseOf } from "../model/release";
import { CheckInput } from "../protocol/input";
import { addressOf, Element } from "../terraform/elements";
import { shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { ProgramStep } from "./step";

export interface ProbeProps {
  readonly subject: string;
  readonly checks: CheckInput[];
  /** What it follows. It runs again when this set, or the checks, change. */
  readonly members: Element[];
  readonly timeoutSeconds: number;
  readonly refuseEnv?: string[];
  /** The index of the checkpoint that it belongs to, if any. */
  readonly checkpoint?: number;
}

/** Creates or updates a probe: a step that only ever waits. */
export function probe(scope: Construct, id: string, chain: Chain, props: ProbeProps): ProgramStep {
  const { subject, members, timeoutSeconds, refuseEnv } = props;
  const checks = props.checks.map((check) => ({ check, key: withoutTokens(check) }));
  checks.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)));

  const step = ProgramStep.in(scope, id, {
    cluster: chain.cluster,
    command: "probe",
    when: "create",
    feature: "A probe",
    checkpoint: props.checkpoint,
  });
  step.setInput({ subject, checks: checks.map(({ check }) => check), timeoutSeconds, refuseEnv });
  // A new key, not a trigger: a replaced probe makes a cycle when a create_before_destroy resource leaves in the same
  // apply. One key for the whole set keeps this to one process, and its edges linear.
  const key = shortHash([...members.map(addressOf).sort(), ...checks.map((entry) => entry.key)].join("\n"));
  step.attributes.for_each = { [key]: true };
  return asPlumbing(step, "probe");
}

export function releaseChecks(members: Element[], ready: boolean): CheckInput[] {
  return members
    .flatMap((member) => releaseOf(member) ?? [])
    .map((release) => ({ type: "release", ready, ...release }));
}
