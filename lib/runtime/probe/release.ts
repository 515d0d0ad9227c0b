import type { CheckInput } from "../../protocol/input";
import { Failure } from "../errors";
import type { KubeClient } from "../kube/client";
import { namesIn, readRelease, Release } from "../kube/helm";
import { excerpt } from "../output";
import { allOf, Check } from "./check";
import { crdCheck } from "./object";
import { ROLLOUT_KINDS, rolloutCheck } from "./rollout";
import { WEBHOOK_KINDS, webhookCheck } from "./webhook";

const CRD = "CustomResourceDefinition";

async function contents(client: KubeClient, release: Release): Promise<Check> {
  const objects = await namesIn(release.manifest, [...ROLLOUT_KINDS, CRD, ...WEBHOOK_KINDS]);
  const ofKinds = (kinds: string[], group: string): typeof objects =>
    objects.filter(({ kind, apiVersion }) => kinds.includes(kind) && apiVersion.startsWith(`${group}/`));
  const webhooks = new Set(ofKinds(WEBHOOK_KINDS, "admissionregistration.k8s.io").map(({ name }) => name));
  return allOf([
    ...ofKinds(ROLLOUT_KINDS, "apps").map(({ kind, name, namespace }) =>
      rolloutCheck(client, { kind, name, namespace: namespace || release.namespace }),
    ),
    ...ofKinds([CRD], "apiextensions.k8s.io").map(({ name }) => crdCheck(client, name)),
    ...(await namesIn(release.crdFiles.join("\n---\n"), [CRD])).map(({ name }) => crdCheck(client, name, true)),
    ...[...webhooks].map((name) => webhookCheck(client, { name })),
  ]);
}

export function releaseCheck(client: KubeClient, input: CheckInput & { type: "release" }): Check {
  const label = `Helm release ${input.namespace}/${input.name}`;
  const remedy = `See "helm -n ${input.namespace} history ${input.name}".`;
  let deployed: Check | undefined;
  return async () => {
    if (!deployed) {
      const release = await readRelease(client, input);
      if (release?.status === "failed")
        throw new Failure(`The ${label} has failed: ${excerpt(release.description)}`, remedy);
      if (release?.status !== "deployed")
        return [{ what: `the ${label}: it is ${release?.status ?? "not installed"}`, remedy }];
      deployed = input.ready ? await contents(client, release) : allOf([]);
    }
    return deployed();
  };
}
