import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { requireBeforePlan } from "../terraform/conditions";
import { hcl, text } from "../terraform/text";
import { describe, requireKnown } from "../util/errors";
import { EksClusterBase } from "./cluster-base";
import { AwsNodeMode, ExistingEksClusterProps } from "./cluster-props";
import { loadNodeGroupsData, loadOidcData } from "./lazy";
import { checkSubnetIds } from "./network-plan";
import { checkNodeDefault, keepSubnets } from "./node-defaults";

/** An EKS cluster that something else created. Whoever runs Terraform must already be let in. */
export class ExistingEksCluster extends EksClusterBase {
  /** The data source that looks the cluster up. */
  public readonly resource: DataAwsEksCluster;
  public readonly clusterArn: string;
  public readonly version: string;
  public readonly endpoint: string;
  public readonly vpcId: string;
  public readonly clusterSecurityGroupId: string;
  public readonly isolated: boolean = false;
  private firstSubnetIds?: string[];

  public constructor(
    scope: Construct,
    id: string,
    private readonly props: ExistingEksClusterProps,
  ) {
    super(scope, id, props, false, true);
    const { provider } = props;
    checkSubnetIds(this, "nodeSubnetIds", props.nodeSubnetIds, 1);
    for (const prop of ["createOidcProvider", "hasPodIdentityAgent"] as const) requireKnown(this, prop, props[prop]);

    const resource = (this.resource = new DataAwsEksCluster(this, "resource", {
      provider,
      name: props.name,
    }));
    const network = resource.vpcConfig.get(0);
    this.clusterArn = resource.arn;
    this.version = resource.version;
    this.endpoint = resource.endpoint;
    this.vpcId = network.vpcId;
    this.clusterSecurityGroupId = network.clusterSecurityGroupId;

    const url = resource.identity.get(0).oidc.get(0).issuer;
    const findOidcProvider = (): string =>
      new (loadOidcData().DataAwsIamOpenidConnectProvider)(this, "oidc", { provider, url }).arn;
    const { ipFamily, serviceIpv4Cidr, serviceIpv6Cidr } = resource.kubernetesNetworkConfig.get(0);
    this._bootstrap({
      id: resource.name,
      ipFamily,
      serviceCidr: hcl`coalesce(${serviceIpv6Cidr}, ${serviceIpv4Cidr})`,
      podNetwork: {},
      onDefaultSubnets: props.nodeSubnetIds ? undefined : () => checkNodeDefault(this, "nodeSubnetIds"),
      requireAccessEntries: (entry) => this.requireAccessEntries(entry),
      caCertificate: resource.certificateAuthority.get(0).data,
      issuerUrl: url,
      defaultAddons: [],
      hasPodIdentityAgent: props.hasPodIdentityAgent ?? false,
      oidcProviderArn: props.createOidcProvider ? () => this._createOidcProvider(url).arn : findOidcProvider,
    });
    // An idle Auto Mode cluster has no node.
    this.expectReadyNodes({ minReadyNodes: props.minReadyNodes ?? (this.autoMode ? 0 : 1) });
    if (this._awsNodePlan.mode === AwsNodeMode.IMPORT && props.awsNode === undefined) this.refusePureAutoMode();
  }

  public get nodeSubnetIds(): string[] {
    return (
      this.props.nodeSubnetIds ?? (this.firstSubnetIds ??= keepSubnets(this, this.resource.vpcConfig.get(0).subnetIds))
    );
  }

  /** @internal */
  protected override _checkNodes(): void {
    if (this._compute.hasOwnNodes && !this.props.nodeSecurityGroupIds) checkNodeDefault(this, "nodeSecurityGroupIds");
  }

  private requireAccessEntries(entry: TerraformResource): void {
    const condition = hcl`${this.resource.accessConfig.get(0).authenticationMode} != "CONFIG_MAP"`;
    const problem = "It needs an access entry, but the cluster's authentication mode is CONFIG_MAP, which has none.";
    const remedy = "Change the mode to API_AND_CONFIG_MAP first, which keeps the aws-auth ConfigMap working.";
    requireBeforePlan(entry, entry.node.scope!, condition, problem, remedy);
  }

  /** Such a cluster has no aws-node to import. One with node groups beside Auto Mode has, and goes on as before. */
  private refusePureAutoMode(): void {
    const groups = new (loadNodeGroupsData().DataAwsEksNodeGroups)(this, "node-groups", {
      provider: this.awsProvider,
      clusterName: this.resource.name,
    });
    groups.addOverride("count", hcl`try(${this.resource.computeConfig.get(0).enabled}, false) == true ? 1 : 0`);
    const problem = "The cluster runs Auto Mode and has no node group, so it may have no aws-node and no node.";
    const remedy = "Set autoMode: true. If other nodes run the VPC CNI, also set awsNode: AwsNodeMode.IMPORT.";
    const errorMessage = text(describe(this, problem, remedy));
    groups.lifecycle = { postcondition: [{ condition: hcl`length(self.names) > 0`, errorMessage }] };
  }
}
