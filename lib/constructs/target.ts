import { IConstruct } from "constructs";
import { checkNamespace, fail } from "../util/errors";
import { isOpaque } from "../util/tokens";

/** Names one object in the cluster. */
export interface ObjectTarget {
  /** Such as `apps/v1`. */
  readonly apiVersion: string;
  /** Such as `Deployment`. */
  readonly kind: string;
  /** Its `metadata.name`. */
  readonly name: string;
  /**
   * Its namespace.
   * @default - `default`, if its kind has namespaces
   */
  readonly namespace?: string;
}

export function checkTarget(scope: IConstruct, target: ObjectTarget): ObjectTarget {
  const { apiVersion, kind, name, namespace } = (isOpaque(target) ? {} : { ...target }) as ObjectTarget;
  const missing = Object.entries({ apiVersion, kind, name }).filter(([, value]) => !value || typeof value !== "string");
  if (missing.length > 0) {
    const problem = `target has no ${missing.map(([field]) => field).join(" and no ")}.`;
    fail(scope, problem, "Pass { apiVersion, kind, name }, each as a string or a token.");
  }
  checkNamespace(scope, "target.namespace", namespace);
  return { apiVersion, kind, name, namespace };
}
