import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { asPlumbing } from "../model/placement";
import { mayServe, releaseOf } from "../model/release";
import { CheckInput } from "../protocol/input";
import { addressOf, Element } from "../terraform/elements";
import { shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { ProgramStep } from "./step";

interface ProbeProps {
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
  const { subject, checks, members, timeoutSeconds, refuseEnv } = props;
  const key = shortHash([...members.map(addressOf).sort(), ...checks.map((check) => withoutTokens(check))].join("\n"));
  const step = ProgramStep.in(scope, id, {
    cluster: chain.cluster,
    command: "probe",
    when: "create",
    feature: "A probe",
    checkpoint: props.checkpoint,
  });
  step.setInput({ subject, checks, timeoutSeconds, refuseEnv });
  // A new key, not a trigger: a replaced probe makes a cycle when a create_before_destroy resource leaves in the same
  // apply. One key for the whole set keeps this to one process, and its edges linear.
  step.attributes.for_each = { [key]: true };
  return asPlumbing(step, "probe");
}

/** The same for any order of construction. */
export function inOrder(checks: CheckInput[]): CheckInput[] {
  const keyed = checks.map((check) => ({ check, key: withoutTokens(check) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ check }) => check);
}

/**
 * - `deployed`: Helm has installed it.
 * - `serving`: the API server gets answers from it. A release that serves nothing needs no check.
 * - `ready`: both, and its pods have rolled out.
 */
export function releaseChecks(members: Element[], state: "deployed" | "serving" | "ready"): CheckInput[] {
  return members.flatMap((member) => {
    const release = releaseOf(member);
    const serves = (state !== "deployed" && mayServe(member)) || undefined;
    return release && (serves || state !== "serving")
      ? { type: "release", ready: state === "ready", ...release, serves }
      : [];
  });
}
