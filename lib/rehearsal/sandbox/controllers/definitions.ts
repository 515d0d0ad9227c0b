import type { KubeObject } from "../kube/api";

interface CrdOptions {
  readonly plural?: string;
  readonly scope?: "Namespaced" | "Cluster";
}

/** A CRD that takes any fields, and has a status subresource. */
export function crd(apiVersion: string, kind: string, options: CrdOptions = {}): KubeObject {
  const { plural = `${kind.toLowerCase()}s`, scope = "Namespaced" } = options;
  const [group, name] = apiVersion.split("/");
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    // Groups under k8s.io, such as the Gateway API's, are refused without this annotation.
    metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, a stand-in" } },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}
