import { Construct, IConstruct } from "constructs";

/** What a taint does to pods that do not tolerate it. */
export enum TaintEffect {
  /** Keeps new pods off the node. */
  NO_SCHEDULE = "NoSchedule",
  /** Keeps them off if they fit elsewhere. */
  PREFER_NO_SCHEDULE = "PreferNoSchedule",
  /** Also evicts running pods. */
  NO_EXECUTE = "NoExecute",
}

/** A taint on every node of a group or pool. */
export interface NodeTaint {
  /** Such as `example.com/gpu`. */
  readonly key: string;
  /**
   * What a toleration with the operator `Equal` must match.
   * @default - no value
   */
  readonly value?: string;
  /** What it does to pods that do not tolerate it. */
  readonly effect: TaintEffect;
}

/** What `addWorkloadIdentity` takes on every cloud, beside that cloud's rights. */
export interface WorkloadIdentityOptions {
  /** The service account's namespace. */
  readonly namespace: string;
  /** The Kubernetes service account that gets the rights. Each can have one identity. */
  readonly serviceAccountName: string;
  /**
   * Also create the service account, with its annotations, in the `workloads` stage. Its namespace must exist by then.
   * @default false - a chart creates it, from `serviceAccountAnnotations`
   */
  readonly createServiceAccount?: boolean;
  /**
   * Where to create it: another stack, say, when its rights name that stack's resources.
   * @default - with the cluster's nodes
   */
  readonly scope?: Construct;
}

/** Cloud rights for a Kubernetes service account. */
export interface IWorkloadIdentity extends IConstruct {
  /** The service account's namespace. */
  readonly namespace: string;
  /** The Kubernetes service account that has the rights. */
  readonly serviceAccountName: string;
  /** What the service account must carry. */
  readonly serviceAccountAnnotations: Record<string, string>;
  /** What its pods must carry. */
  readonly podLabels: Record<string, string>;
}
