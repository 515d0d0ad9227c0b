import { Token } from "cdktf";
import { IConstruct } from "constructs";
import { checkNamespace, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { hasToken, isOpaque } from "../util/tokens";

/** What a destroy deletes that Terraform never created. */
export interface DrainOptions {
  /**
   * Whether a destroy drains at all.
   * @default - true for a cluster that the library created, and for any other that is given a scope
   */
  readonly enabled?: boolean;
  /**
   * Delete only in these namespaces.
   * @default - not limited by namespace
   */
  readonly namespaces?: string[];
  /**
   * Delete only objects with all of these labels.
   * @default - not limited by label
   */
  readonly labels?: Record<string, string>;
  /**
   * Delete nothing in these namespaces, even if `namespaces` or `labels` match.
   * @default - none
   */
  readonly excludeNamespaces?: string[];
  /**
   * Also delete volume claims, the pods that hold them, and so their data. `Retain` volumes are never touched.
   * `false` also keeps the claims and volumes that charts and manifests declare.
   * @default - a destroy deletes only declared claims, and lists the cloud volumes that will remain
   */
  readonly deleteVolumeClaims?: boolean;
  /**
   * Further kinds whose objects hold no data, as `group/Kind` or `group/*`. A GitOps application is deleted only if all
   * that it deployed is of a harmless kind.
   * @default - Kubernetes' stateless kinds, and those of cert-manager, Traefik and Prometheus' monitors
   */
  readonly harmlessKinds?: string[];
}

export function validateDrain(cluster: IConstruct, drain: DrainOptions = {}): void {
  const { enabled, namespaces, labels, excludeNamespaces, deleteVolumeClaims } = drain;
  requireKnown(cluster, "drain.enabled", enabled);
  if (hasToken(drain.harmlessKinds)) fail(cluster, "drain.harmlessKinds holds a token.", "Give plain values.");
  for (const kind of drain.harmlessKinds ?? []) {
    checkPattern(
      cluster,
      "An entry of drain.harmlessKinds",
      kind,
      /^[a-z0-9.-]*\/(\*|[A-Z]\w*)$/,
      '"group/Kind" or "group/*"',
    );
  }
  for (const [prop, value] of Object.entries({ enabled, deleteVolumeClaims })) {
    if (isKnown(value) && typeof value !== "boolean")
      fail(cluster, `drain.${prop} is ${JSON.stringify(value)}.`, "Use true or false.");
  }
  if (namespaces?.length === 0 || (labels && Object.keys(labels).length === 0)) {
    const problem = `drain.${namespaces?.length === 0 ? "namespaces" : "labels"} is empty, which could mean all or nothing.`;
    fail(cluster, problem, "Name at least one, or leave it out.");
  }
  for (const [key, value] of Object.entries(labels && !isOpaque(labels) && typeof labels === "object" ? labels : {})) {
    if (typeof value !== "string") {
      fail(cluster, `drain.labels.${key} is ${value}, and leaving it out would widen the drain.`, "Give it a string.");
    }
  }
  for (const [prop, list] of Object.entries({ namespaces, excludeNamespaces })) {
    if (!Token.isUnresolved(list)) list?.forEach((name) => checkNamespace(cluster, `An entry of drain.${prop}`, name));
  }
}
