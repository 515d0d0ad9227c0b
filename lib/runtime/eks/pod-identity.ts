import type { PodIdentityInput } from "../../protocol/eks-node-input";
import { ApiError, Failure, hasStatus } from "../errors";
import { KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/types";
import { log } from "../output";
import { Waiter } from "../wait";

/** On a service account that exists only for this wait. */
const TRIAL = "kube-lifecycle/pod-identity-trial";

type Pod = KubeObject<{ containers: { env?: { name: string }[] }[] }, unknown>;

export function hasPodIdentity(pod: Pod): boolean {
  const variables = pod.spec?.containers.flatMap(({ env }) => env ?? []) ?? [];
  return variables.some(({ name }) => name === "AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

/** `eks-pod-identity`: an association takes seconds to work, and a pod that starts meanwhile never gets credentials. */
export async function run(input: PodIdentityInput): Promise<void> {
  const { namespace, serviceAccountName: name } = input;
  const client = await KubeClient.connect(input);
  const subject = `The Pod Identity of ${namespace}/${name}`;
  const waiter = new Waiter(subject, input.timeoutSeconds);
  const base = `/api/v1/namespaces/${namespace}`;
  const account = `${base}/serviceaccounts/${name}`;

  try {
    await waiter.until(async () => {
      try {
        if (!(await client.get(base))) return [];
        // Kubernetes admits no pod, even in a dry run, without its account. A chart may only bring that later.
        if (!(await client.get(account))) {
          const metadata = { name, labels: { [TRIAL]: "true" } };
          await client.create(`${base}/serviceaccounts`, { apiVersion: "v1", kind: "ServiceAccount", metadata });
        }
        const pod = await client.create<Pod>(`${base}/pods`, trialPod(name), { dryRun: true });
        return hasPodIdentity(pod) ? [] : [{ what: `EKS to give pods of ${namespace}/${name} their credentials` }];
      } catch (error) {
        // A quota or a policy may refuse any pod of ours, which says nothing about the association.
        if (hasStatus(error, 400, 403, 409, 422)) throw new Failure(error.message, "");
        throw error;
      }
    });
  } catch (error) {
    if (!(error instanceof Failure || error instanceof ApiError)) throw error;
    const problem = error instanceof Failure ? error.problem : error.message;
    log(`Warning: could not confirm the association. Restart any pod of ${name} that lacks credentials. ${problem}`);
  }

  // Helm would refuse to install over it. It may also be left from a run that was interrupted.
  await new Waiter(subject, input.timeoutSeconds).retry(`the service account ${name}`, async () => {
    const { metadata } = (await client.get(account)) ?? {};
    const labels = Object.keys(metadata?.labels ?? {});
    const untouched = labels.length === 1 && labels[0] === TRIAL && !metadata?.annotations;
    if (untouched) await client.delete(account, { uid: metadata?.uid });
  });
}

/** It meets the restricted Pod Security Standard. */
function trialPod(serviceAccountName: string): object {
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const containers = [{ name: "trial", image: "kube-lifecycle.invalid/never-pulled:1", securityContext }];
  const metadata = { generateName: "kube-lifecycle-" };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { serviceAccountName, containers } };
}
