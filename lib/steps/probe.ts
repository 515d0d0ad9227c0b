import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { asPlumbing } from "../model/placement";
import { mayServe, releaseOf } from "../model/release";
import { CheckInput } from "../protocol/input";
import { LEDGER } from "../protocol/release-input";
import { addressOf, Element } from "../terraform/elements";
import { hcl } from "../terraform/text";
import { shortHash } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { Ledger } from "./ledger";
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

/** Creates or updates a probe: a step that only ever waits. With `once`, it is left to `reprobe` to run it again. */
export function probe(
  scope: Construct,
  id: string,
  chain: Chain,
  props: ProbeProps,
  once: boolean = false,
): ProgramStep {
  const { subject, timeoutSeconds, refuseEnv } = props;
  const { checks, key } = summarize(props);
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
  step.attributes.for_each = { [once ? "first" : key]: true };
  return asPlumbing(step, "probe");
}

/**
 * Runs a stage's checks when its members, its checks or one of its releases change. Being a step of the ledger, it
 * shows in no plan as destroyed.
 */
export function reprobe(ledger: Ledger, stage: string, props: ProbeProps, releasesChange?: string): Element {
  const { subject, timeoutSeconds, refuseEnv } = props;
  const { checks, key } = summarize(props);
  const name = LEDGER.probe + stage;
  // The first deploy runs the checkpoint's own probe.
  if (props.checkpoint !== undefined) ledger.startWith(name, key);
  const isStale = hcl`${ledger.value(name)} != ${key}`;
  const due = releasesChange ? hcl`${isStale} || ${releasesChange}` : isStale;
  return ledger.step(`reprobe_${stage}`, "reprobe", due, {
    subject,
    checks,
    timeoutSeconds,
    refuseEnv,
    done: { [name]: key },
  });
}

function summarize({ checks, members }: ProbeProps): { checks: CheckInput[]; key: string } {
  const sorted = checks.map((check) => ({ check, key: withoutTokens(check) }));
  sorted.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)));
  const key = shortHash([...members.map(addressOf).sort(), ...sorted.map((entry) => entry.key)].join("\n"));
  return { checks: sorted.map(({ check }) => check), key };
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
