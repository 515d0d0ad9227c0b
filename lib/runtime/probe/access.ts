import { Failure } from "../errors";
import type { KubeClient } from "../kube/client";
import { excerpt } from "../output";
import type { Check } from "./check";

const MARKER_VERBS = ["get", "create", "patch", "delete"];
/** The API server creates these itself, a moment after it starts. */
const BUILT_IN = ["default", "kube-system", "kube-public"];

interface Verdict {
  readonly allowed?: boolean;
  readonly reason?: string;
}

/** Reviews are questions: nothing is stored. */
async function review(client: KubeClient, resourceAttributes: object): Promise<Verdict> {
  const { status } = await client.create<{ status?: Verdict }>(
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview", spec: { resourceAttributes } },
  );
  return status ?? {};
}

async function whoAmI(client: KubeClient): Promise<string[]> {
  const { status } = await client.create<{ status: { userInfo: { username: string; groups?: string[] } } }>(
    "/apis/authentication.k8s.io/v1/selfsubjectreviews",
    { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" },
  );
  return [
    `The cluster knows the caller as "${status.userInfo.username}", in the groups ${status.userInfo.groups?.join(", ")}.`,
  ];
}

export function accessCheck(client: KubeClient, namespace: string): Check {
  return async () => {
    // One call first, so that a cluster which does not answer yet is asked once a poll.
    const reading = await review(client, { verb: "get", resource: "namespaces", namespace, name: namespace });
    const writing = await Promise.all(
      MARKER_VERBS.map((verb) => review(client, { verb, resource: "configmaps", namespace })),
    );
    const verbs = MARKER_VERBS.filter((_, index) => !writing[index].allowed);
    const missing = [
      verbs.length > 0 && `${verbs.join(", ")} ConfigMaps in ${namespace}`,
      !reading.allowed && `get the namespace ${namespace}`,
    ].filter(Boolean);
    if (missing.length > 0) {
      const remedy =
        "Grant those permissions to the identity that runs Terraform, or set `markerNamespace` to a namespace where it has them.";
      // An authorizer that no role can overrule, such as that of GKE Autopilot, says so here.
      const reason = [...writing, reading].find((verdict) => !verdict.allowed && verdict.reason)?.reason;
      const what = `permission to ${missing.join(", and to ")}${reason ? ` (${excerpt(reason)})` : ""}`;
      return [{ what, remedy, why: () => whoAmI(client) }];
    }
    if (await client.get(`/api/v1/namespaces/${encodeURIComponent(namespace)}`)) return [];
    if (BUILT_IN.includes(namespace)) return [{ what: `the namespace ${namespace}` }];
    throw new Failure(
      `The namespace ${namespace} does not exist at ${client.host}.`,
      "Create it first, or set `markerNamespace` to one that exists.",
    );
  };
}
