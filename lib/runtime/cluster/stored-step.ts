import type { SessionInput } from "../../protocol/input";
import type { PreviewInput } from "../../protocol/release-input";
import { upgradeInput } from "../old-state/input";

/** The input of a step in the state, as the step itself would get it. Its secrets become this process's. */
export function loadStoredStep<T extends SessionInput>({ input, secrets }: PreviewInput["steps"][number]): T {
  process.env.KUBE_LIFECYCLE_SECRETS = JSON.stringify(secrets ?? {});
  return upgradeInput<T>({
    ...JSON.parse(JSON.stringify(input), (_, value) => value ?? undefined),
    timeoutSeconds: 120,
  });
}
