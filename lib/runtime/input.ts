import type { BaseInput, DrainInput, PlanInput } from "../protocol/input";
import { Failure } from "./errors";
import { upgradeInput } from "./old-state/input";

const RUN_BY_TERRAFORM = "This program is run by Terraform, which sets it.";

/** The JSON object in a variable. The parser's message is left out, as it quotes the text. */
export function jsonFromEnv<T>(name: string): T | undefined {
  const text = process.env[name];
  if (!text) return undefined;
  try {
    return JSON.parse(text, (_, value) => value ?? undefined) as T;
  } catch {
    throw new Failure(`${name} does not hold JSON.`, RUN_BY_TERRAFORM);
  }
}

/** Terraform writes an absent field as null; here it is absent again. */
export function readInput(): BaseInput {
  const input = jsonFromEnv<BaseInput>("KUBE_LIFECYCLE_INPUT");
  if (!input) throw new Failure("KUBE_LIFECYCLE_INPUT is not set.", RUN_BY_TERRAFORM);
  if (Number(input.version) !== 1) {
    throw new Failure(
      `The input has version ${input.version}, and this program reads version 1.`,
      "A later release of cdktf-kube-lifecycle wrote this state. Install that release again.",
    );
  }
  refuseNullLabels();
  return upgradeInput(input);
}

/** Undefined outside a step, as in `status`. */
export function readPlan(): PlanInput | undefined {
  return jsonFromEnv<PlanInput>("KUBE_LIFECYCLE_PLAN");
}

/** Taking a null label for an absent one would widen the drain. */
function refuseNullLabels(): void {
  const { drain } = JSON.parse(process.env.KUBE_LIFECYCLE_INPUT!) as { drain?: DrainInput };
  const [key] = Object.entries(drain?.scope?.labels ?? {}).find(([, value]) => value === null) ?? [];
  if (key) throw new Failure(`drain.labels.${key} is null, so nothing was deleted.`, "Give it a value, and deploy.");
}

export function refuseEnv(input: BaseInput): void {
  const set = (input.refuseEnv ?? []).filter((name) => process.env[name]);
  if (set.length > 0) {
    throw new Failure(
      `The environment sets ${set.join(", ")}, which would send the Kubernetes or Helm provider to another cluster, or there as another user.`,
      `Run "unset ${set.join(" ")}" and try again.`,
    );
  }
}
