import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Lazy, TerraformProvider, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { ClusterConnection } from "../connection/cluster-connection";
import { ClusterBase } from "../constructs/cluster";
import { beforeWiring } from "../model/late";
import { AwsCliInput } from "../protocol/eks-input";
import { findProvider } from "../terraform/cloud-provider";
import { deepText, hcl } from "../terraform/text";
import { checkId, fail, requireKnown } from "../util/errors";
import { Access, EksAccessOptions, IEksAccess } from "./access";
import { Addon, IEksManagedAddon } from "./addon";
import { AwsNode, AwsNodePlan, CNI_POLICY, planAwsNode } from "./aws-node";
import { awsCliSettings, checkSameRegion } from "./aws-provider";
import { checkClusterOptions } from "./cluster-checks";
import { AwsNodeMode, EksClusterOptions } from "./cluster-props";
import { EksContext } from "./context";
import { checkGetTokenCanFollow, getTokenArgs } from "./exec";
import { handOverNodeGroups } from "./hand-over";
import { markOnRequest } from "./left-overs";
import { IEksNodeGroup, NodeGroup } from "./node-group";
import { EksNodeGroupOptions } from "./node-group-options";
import { createNodeRole, IEksManagedNodeRole, NodeRole } from "./node-role";
import { EksAddonOptions, EksIdentityType, EksNodeRoleOptions, EksWorkloadIdentityOptions, IEksCluster } from "./types";
import { IEksManagedIdentity, WorkloadIdentity } from "./workload-identity";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"];

/** @internal What a subclass knows once it has created or looked up the control plane. */
interface ControlPlane {
  readonly id: string;
  readonly caCertificate: string;
  readonly issuerUrl: string;
  /** Add-ons to install unless the user configures them. */
  readonly defaultAddons: string[];
  readonly hasPodIdentityAgent: boolean;
  /** Asked once, and only if something uses IRSA. */
  readonly oidcProviderArn: () => string;
}

/** What a new and an existing EKS cluster share. */
export abstract class EksClusterBase extends ClusterBase implements IEksCluster {
  public abstract readonly clusterArn: string;
  public abstract readonly version: string;
  public abstract readonly endpoint: string;
  public abstract readonly vpcId: string;
  public abstract readonly nodeSubnetIds: string[];
  public abstract readonly clusterSecurityGroupId: string;
  public readonly clusterName: string;
  public readonly region: string;
  public readonly partition: string;
  public readonly dnsSuffix: string;
  public readonly accountId: string;
  public readonly vpcCni: boolean;
  public readonly awsProvider?: TerraformProvider;
  public readonly tags?: Record<string, string>;

  /** @internal */
  protected readonly _callerArn: string;
  /** @internal */
  protected readonly _groups: NodeGroup[] = [];
  /** @internal */
  protected readonly _addons = new Map<string, Addon>();
  /** @internal Those that have an access entry. */
  protected readonly _principals = new Set<string>();
  /** @internal */
  protected _context!: EksContext;
  /** @internal */
  protected readonly _defaultAddons = new Set<string>();
  private readonly awsNodePlan: AwsNodePlan;
  private awsNode!: AwsNode;
  private isQueued = false;

  protected constructor(
    scope: Construct,
    id: string,
    private readonly options: EksClusterOptions,
    private readonly owned: boolean,
    preinstalled: boolean,
  ) {
    super(scope, id, options, { platform: "eks", owned });
    checkClusterOptions(this, options);
    this.awsNodePlan = planAwsNode(this, options, owned, preinstalled);
    this.clusterName = options.name;
    this.vpcCni = options.vpcCni ?? true;
    this.tags = deepText(options.tags);
    const provider = (this.awsProvider = options.provider);
    const partition = new DataAwsPartition(this, "partition", { provider });
    const caller = new DataAwsCallerIdentity(this, "caller", { provider });
    this.partition = partition.partition;
    this.dnsSuffix = partition.dnsSuffix;
    this.region = new DataAwsRegion(this, "region", { provider }).region;
    this.accountId = caller.accountId;
    this._callerArn = caller.arn;
  }

  /** The role of node groups that name none. */
  public get nodeRoleArn(): string {
    return this._context.nodeRoleArn();
  }

  /** The IAM OIDC provider that IRSA roles trust. */
  public get oidcProviderArn(): string {
    return this._context.oidcProvider().arn;
  }

  /** A managed node group, in the `nodes` stage. */
  public addNodeGroup(id: string, options: EksNodeGroupOptions = {}): IEksNodeGroup {
    const name = options.name?.toLowerCase();
    const twin = this._groups.find((group) => group.groupId === id || group.nodeGroupName.toLowerCase() === name);
    if (twin) fail(this, `Node group "${id}" has the ID or the name of ${twin.node.path}.`, "Give each its own.");
    const group = new NodeGroup(this.homeScope, id, this._context, options);
    this._groups.push(group);
    this.finishAtSynth();
    return group;
  }

  public addAddon(name: string, options: EksAddonOptions = {}): IEksManagedAddon {
    requireKnown(this, "The add-on's name", name);
    const twin = this._addons.get(name);
    if (twin)
      fail(this, `The add-on "${name}" is installed already, by ${twin.node.path}.`, "Configure it in one place.");
    if (name === "vpc-cni" && !this.vpcCni)
      fail(this, "The vpc-cni add-on is added, but vpcCni is false.", "Remove one.");
    if (name === "vpc-cni" && (options.identity || options.scope)) {
      fail(this, "The vpc-cni add-on takes no identity or scope.", "Leave them out: it gets the role of aws-node.");
    }
    const addon = new Addon(options.scope ?? this.homeScope, name, this._context, options);
    this._addons.set(name, addon);
    this.finishAtSynth();
    return addon;
  }

  public addWorkloadIdentity(id: string, options: EksWorkloadIdentityOptions): IEksManagedIdentity {
    checkId(this, "An identity", id);
    const scope = options.scope ?? this.homeScope;
    return new WorkloadIdentity(scope, `identity-${id}`, this._context, options);
  }

  public addNodeRole(id: string, options: EksNodeRoleOptions = {}): IEksManagedNodeRole {
    checkId(this, "A node role", id);
    return new NodeRole(options.scope ?? this.homeScope, id, this._context, options);
  }

  /** Lets an IAM role or user into Kubernetes, from the `cluster` stage until the control plane goes. */
  public grantAccess(id: string, options: EksAccessOptions): IEksAccess {
    checkId(this, "An access entry", id);
    if (this._principals.has(options.principalArn)) {
      const problem = `${options.principalArn} already has an access entry, and EKS allows only one.`;
      fail(this, problem, "Grant it once, or leave it out of administrators.");
    }
    this._principals.add(options.principalArn);
    return new Access(this, `access-${id}`, this._context, options);
  }

  /** @internal The provider may be declared after the cluster, so ask only at synth. */
  protected get _provider(): AwsProvider {
    return findProvider(this, "aws", this.awsProvider?.alias);
  }

  /** @internal */
  protected get _cli(): AwsCliInput {
    return awsCliSettings(this, this._provider, this.region);
  }

  /** @internal A subclass calls this once, when its own fields are set. */
  protected _bootstrap(plane: ControlPlane): void {
    const args = Lazy.listValue({ produce: () => getTokenArgs(this.clusterName, this._cli) });
    const env = Lazy.anyValue({ produce: () => this._cli.env }) as unknown as Record<string, string>;
    const exec = { command: "aws", args, env };
    this.connect(ClusterConnection.fromExec({ host: this.endpoint, caCertificate: plane.caCertificate, exec }));

    for (const name of plane.defaultAddons) this._defaultAddons.add(name);
    this._context = this.createContext(plane);
    this.awsNode = new AwsNode(this.homeScope, "aws-node", this._context, this.awsNodePlan);
    this.finishAtSynth();
  }

  /** Also called as the cluster grows, because a test or an Aspect may add to it after a first synth. */
  private finishAtSynth(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    const finish = (): void => {
      checkSameRegion(this.homeScope, this._provider);
      if (!this.options.overrides?.exec) checkGetTokenCanFollow(this, this._provider, this._cli);
      this._checkNodes();
      for (const name of this._defaultAddons) if (!this._addons.has(name)) this.addAddon(name);
      this.awsNode.annotate(this._addons.get("vpc-cni"));
      handOverNodeGroups(this.homeScope, this, this._groups);
      markOnRequest(this);
      this.isQueued = false;
    };
    // Queued anew at synth, so that it follows the hooks of controllers, which may add add-ons and identities.
    beforeWiring(this, () => beforeWiring(this, finish));
  }

  /** @internal Runs at synth, and may strike default add-ons. */
  protected _checkNodes(): void {}

  /** @internal */
  protected _createOidcProvider(url: string): IamOpenidConnectProvider {
    const common = { provider: this.awsProvider, tags: this.tags };
    return this.place(
      new IamOpenidConnectProvider(this, "oidc", { ...common, url, clientIdList: ["sts.amazonaws.com"] }),
    );
  }

  /** Until the `cluster` checkpoint exists, an import cannot be destroyed. So on an existing cluster, nothing delays it. */
  private place<T extends Construct>(construct: T): T {
    if (!this.owned && TerraformStack.of(this) === this.homeStack) this.stages.plugins._default(construct);
    return construct;
  }

  private createContext(plane: ControlPlane): EksContext {
    const onNodeRole = this.vpcCni && this.awsNodePlan.mode === AwsNodeMode.UNMANAGED;
    let oidcArn: string | undefined;
    let nodeRoleArn = this.options.nodeRoleArn;
    const context: EksContext = {
      cluster: this,
      clusterId: plane.id,
      owned: this.owned,
      identityType: this.options.identityType ?? EksIdentityType.IRSA,
      nodePolicies: onNodeRole ? [...NODE_POLICIES, CNI_POLICY] : NODE_POLICIES,
      usePodIdentity: () => {
        if (!plane.hasPodIdentityAgent) this._defaultAddons.add("eks-pod-identity-agent");
        this.finishAtSynth();
      },
      oidcProvider: () => ({
        arn: (oidcArn ??= plane.oidcProviderArn()),
        issuer: hcl`trimprefix(${plane.issuerUrl}, "https://")`,
      }),
      nodeRoleArn: () => (nodeRoleArn ??= this.place(createNodeRole(this, "node-role", context, "node")).resource.arn),
    };
    return context;
  }
}
