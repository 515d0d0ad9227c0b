import type { TrialAssociationInput } from "../../protocol/eks-input";
import type { PodIdentityInput } from "../../protocol/eks-node-input";
import { ApiError, Failure, hasStatus } from "../errors";
import { hashOf } from "../hash";
import { KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/types";
import { log } from "../output";
import { Waiter } from "../wait";
import { Aws } from "./aws";

/** On a service account that exists only for this wait. */
const TRIAL = "kube-lifecycle/pod-identity-trial";

type Account = Pick<PodIdentityInput, "namespace" | "serviceAccountName">;
type Pod = KubeObject<{ containers: { env?: { name: string; value?: string }[] }[] }, unknown>;

/** EKS puts a pod's credentials into its environment when the pod is created, and never later. */
export function variablesOf(pod: Pod): { name: string; value?: string }[] {
  return pod.spec?.containers.flatMap(({ env }) => env ?? []) ?? [];
}

export function hasPodIdentity(pod: Pod): boolean {
  return variablesOf(pod).some(({ name }) => name === "AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

/** `eks-pod-identity`: an association takes seconds to work, and a pod that starts meanwhile never gets credentials. */
export async function run(input: PodIdentityInput & TrialAssociationInput): Promise<void> {
  const { namespace, serviceAccountName: name } = input;
  const client = await KubeClient.connect(input);
  const newWaiter = (): Waiter => new Waiter(`The Pod Identity of ${namespace}/${name}`, input.timeoutSeconds);
  const confirm = (account: Account): Promise<void> => awaitCredentials(client, account, newWaiter);
  try {
    const exists = await newWaiter().retry(namespace, () => client.get(`/api/v1/namespaces/${namespace}`));
    await (exists ? confirm(input) : withTrialAssociation(input, newWaiter, confirm));
  } catch (error) {
    if (!(error instanceof Failure || error instanceof ApiError)) throw error;
    const problem = error instanceof Failure ? error.problem : error.message;
    log(`Warning: could not confirm the association. Restart any pod of ${name} that lacks credentials. ${problem}`);
  }
}

/**
 * No pod can be tried in a namespace that does not exist, and one made for that would be in its owner's way. EKS hands
 * all of a cluster's associations to its webhook as one list, so an earlier one works once a later one does.
 */
async function withTrialAssociation(
  input: PodIdentityInput & TrialAssociationInput,
  newWaiter: () => Waiter,
  work: (account: Account) => Promise<void>,
): Promise<void> {
  const { aws: settings, clusterName, roleArn } = input;
  if (!settings) throw new Failure(`The namespace ${input.namespace} does not exist yet.`, "");
  const aws = await newWaiter().retry("AWS", () => Aws.signIn(settings));
  const hash = hashOf(`${input.namespace}/${input.serviceAccountName}`);
  const trial = { clusterName, namespace: "kube-system", serviceAccount: `kube-lifecycle-trial-${hash}` };
  const clear = async (): Promise<void> => {
    type Answer = { associations: { associationId: string }[] };
    for (const { associationId } of (await aws.call<Answer>("eks:ListPodIdentityAssociations", trial)).associations)
      await aws.call("eks:DeletePodIdentityAssociation", { clusterName, associationId });
  };
  try {
    await newWaiter().retry("AWS", async () => {
      // One from a run that was interrupted is no later than ours.
      await clear();
      await aws.call("eks:CreatePodIdentityAssociation", { ...trial, roleArn });
    });
    await work({ namespace: trial.namespace, serviceAccountName: trial.serviceAccount });
  } finally {
    await newWaiter().retry("AWS", clear);
  }
}

async function awaitCredentials(
  client: KubeClient,
  { namespace, serviceAccountName: name }: Account,
  newWaiter: () => Waiter,
): Promise<void> {
  const base = `/api/v1/namespaces/${namespace}`;
  const account = `${base}/serviceaccounts/${name}`;
  try {
    await newWaiter().until(async () => {
      try {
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
  } finally {
    // Helm would refuse to install over it. It may also be left from a run that was interrupted.
    await newWaiter().retry(`the service account ${name}`, async () => {
      const { metadata } = (await client.get(account)) ?? {};
      const labels = Object.keys(metadata?.labels ?? {});
      const untouched = labels.length === 1 && labels[0] === TRIAL && !metadata?.annotations;
      if (untouched) await client.delete(account, { uid: metadata?.uid });
    });
  }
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
