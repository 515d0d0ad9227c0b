import { EksIdentityType, IEksCluster } from "./types";

interface OidcProvider {
  readonly arn: string;
  /** The issuer's URL without its scheme, as IAM's condition keys have it. */
  readonly issuer: string;
}

/** What the parts of an EKS cluster share, beyond its public face. */
export interface EksContext {
  readonly cluster: IEksCluster;
  /** The name too, but unknown while the cluster is being replaced, so that what is in it is made anew. */
  readonly clusterId: string;
  readonly owned: boolean;
  readonly identityType: EksIdentityType;
  /** The managed policies of a node role. */
  readonly nodePolicies: string[];
  oidcProvider(): OidcProvider;
  /** The role of node groups that name none. */
  nodeRoleArn(): string;
  /** Sees to it that the Pod Identity agent is installed. */
  usePodIdentity(): void;
}
