import { Construct, IConstruct } from "constructs";

/** What `addWorkloadIdentity` takes on every cloud, beside that cloud's permissions. */
export interface WorkloadIdentityOptions {
  /** The service account's namespace. */
  readonly namespace: string;
  /** The Kubernetes service account that gets the permissions. Each can have one identity. */
  readonly serviceAccountName: string;
  /**
   * Also create the service account, with its annotations, in the `workloads` stage. Its namespace must exist by then.
   * @default false - a chart creates it, from `serviceAccountAnnotations`
   */
  readonly createServiceAccount?: boolean;
  /**
   * Where to create it: another stack, say, when its permissions name that stack's resources.
   * @default - with the cluster's nodes
   */
  readonly scope?: Construct;
}

/** Cloud permissions for a Kubernetes service account. */
export interface IWorkloadIdentity extends IConstruct {
  /** The service account's namespace. */
  readonly namespace: string;
  /** The Kubernetes service account that has the permissions. */
  readonly serviceAccountName: string;
  /** What the service account must carry. */
  readonly serviceAccountAnnotations: Record<string, string>;
  /** What its pods must carry. */
  readonly podLabels: Record<string, string>;
}
