import type { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { Construct } from "constructs";
import { preferKnown } from "../util/errors";
import { EksClusterBase } from "./cluster-base";
import { ExistingEksClusterProps } from "./cluster-props";
import { loadClusterData, loadOidcData } from "./lazy";
import { checkSubnetIds } from "./network-plan";

/** An EKS cluster that something else created. Whoever runs Terraform must already be let in. */
export class ExistingEksCluster extends EksClusterBase {
  /** The data source that looks the cluster up. */
  public readonly resource: DataAwsEksCluster;
  public readonly clusterArn: string;
  public readonly version: string;
  public readonly endpoint: string;
  public readonly vpcId: string;
  public readonly nodeSubnetIds: string[];
  public readonly clusterSecurityGroupId: string;

  public constructor(scope: Construct, id: string, props: ExistingEksClusterProps) {
    super(scope, id, props, false, true);
    const { provider } = props;
    checkSubnetIds(this, "nodeSubnetIds", props.nodeSubnetIds, 1);
    for (const prop of ["createOidcProvider", "hasPodIdentityAgent"] as const) preferKnown(this, prop, props[prop]);

    const resource = (this.resource = new (loadClusterData().DataAwsEksCluster)(this, "resource", {
      provider,
      name: props.name,
    }));
    const network = resource.vpcConfig.get(0);
    this.clusterArn = resource.arn;
    this.version = resource.version;
    this.endpoint = resource.endpoint;
    this.vpcId = network.vpcId;
    this.nodeSubnetIds = props.nodeSubnetIds ?? network.subnetIds;
    this.clusterSecurityGroupId = network.clusterSecurityGroupId;

    const url = resource.identity.get(0).oidc.get(0).issuer;
    const findOidcProvider = (): string =>
      new (loadOidcData().DataAwsIamOpenidConnectProvider)(this, "oidc", { provider, url }).arn;
    this._bootstrap({
      id: resource.name,
      caCertificate: resource.certificateAuthority.get(0).data,
      issuerUrl: url,
      defaultAddons: [],
      hasPodIdentityAgent: props.hasPodIdentityAgent ?? false,
      oidcProviderArn: props.createOidcProvider ? () => this._createOidcProvider(url).arn : findOidcProvider,
    });
    this.expectReadyNodes(props);
  }
}
