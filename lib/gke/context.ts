import { IResolvable } from "cdktf";
import { IGkeCluster } from "./types";

/** @internal What the parts of a GKE cluster share, beyond its public face. */
export interface GkeContext {
  readonly cluster: IGkeCluster;
  readonly owned: boolean;
  /** Unknown while the cluster is being replaced, so that its pools are made anew. */
  readonly clusterId: string;
  /** Empty on an existing cluster that has none. */
  readonly workloadPool: string;
  /** How many zones a pool has if it names none. */
  readonly zoneCount: number;
  /** Without one, each pool makes an account of its own. */
  readonly nodeAccountEmail?: string;
  /** For every node. The first is the target of the webhooks' firewall rule. */
  readonly nodeTags: string[];
  /** A token for an existing cluster. */
  readonly privateNodes: boolean | IResolvable;
  readonly diskKeyId?: string;
}
