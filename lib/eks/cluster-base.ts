import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import type { VpcSecurityGroupIngressRule } from "@cdktf/provider-aws/lib/vpc-security-group-ingress-rule";
import { Lazy, TerraformProvider, TerraformResource, TerraformStack } from "cdktf";
import { Construct, IConstruct } from "constructs";
import { ClusterConnection } from "../connection/cluster-connection";
import { ClusterBase } from "../constructs/cluster";
import { beforeWiring } from "../model/late";
import { AwsCliInput } from "../protocol/eks-input";
import { findProvider } from "../terraform/cloud-provider";
import { deepText, hcl } from "../terraform/text";
import { checkId, fail, requireKnown } from "../util/errors";
import { Access, EksAccessOptions, IEksAccess } from "./access";
import { Addon, IEksManagedAddon } from "./addon";
import { cniSettings, describePodNetwork, ebsSettings, PodNetwork } from "./addon-settings";
import { AwsNode, AwsNodePlan, cniPermissions, planAwsNode } from "./aws-node";
import { awsCliSettings, checkSameRegion } from "./aws-provider";
import { checkClusterOptions } from "./cluster-checks";
import { AwsNodeMode, EksClusterOptions } from "./cluster-props";
import { EksContext, JoinDetails } from "./context";
import { COREDNS_LABELS } from "./coredns";
import { checkGetTokenCanFollow, getTokenArgs } from "./exec";
import { EksFargateProfileOptions, FargateProfile, IEksFargateProfile } from "./fargate";
import { AnyGroup, handOver } from "./hand-over";
import { markOnRequest } from "./left-overs";
import { checkService } from "./network-plan";
import { IEksNodeGroup, NodeGroup } from "./node-group";
import { EksNodeGroupOptions } from "./node-group-options";
import { EksNodePoolOptions, IEksNodePool, NodePool, PoolRole } from "./node-pool";
import { createInstanceRole, IEksManagedNodeRole, NodeRole } from "./node-role";
import { combine } from "./role";
import { createEfaSecurityGroup, createIngressRule, EksIngressRuleOptions } from "./security-groups";
import { IEksSelfManagedNodeGroup, SelfManagedGroup } from "./self-managed";
import { EksSelfManagedNodeGroupOptions } from "./self-managed-options";
import {
  EksAddonOptions,
  EksIdentityType,
  EksIpFamily,
  EksNodeRoleOptions,
  EksWorkloadIdentityOptions,
  IEksCluster,
} from "./types";
import { IEksManagedIdentity, WorkloadIdentity } from "./workload-identity";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"];
/** What only the nodes that are not Auto Mode's need. */
const NODE_AGENTS = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent"];

/** @internal What a subclass knows once it has created or looked up the control plane. */
interface ControlPlane extends JoinDetails {
  readonly id: string;
  /** A token where the cluster is looked up. */
  readonly ipFamily: string;
  readonly podNetwork: PodNetwork;
  readonly issuerUrl: string;
  /** Add-ons to install unless the user configures them. */
  readonly defaultAddons: string[];
  readonly hasPodIdentityAgent: boolean;
  /** Asked once, and only if something uses IRSA. */
  readonly oidcProviderArn: () => string;
  readonly addEndpoints?: (services: string[]) => void;
  /** Told of whatever is about to use the cluster's node subnets. */
  readonly onDefaultSubnets?: (user: IConstruct) => void;
  readonly requireAccessEntries?: (entry: TerraformResource) => void;
}

/** What a new and an existing EKS cluster share. */
export abstract class EksClusterBase extends ClusterBase implements IEksCluster {
  public abstract readonly clusterArn: string;
  public abstract readonly version: string;
  public abstract readonly endpoint: string;
  public abstract readonly vpcId: string;
  public abstract readonly nodeSubnetIds: string[];
  public abstract readonly clusterSecurityGroupId: string;
  public abstract readonly isolated: boolean;
  public readonly clusterName: string;
  public readonly region: string;
  public readonly partition: string;
  public readonly dnsSuffix: string;
  public readonly accountId: string;
  public readonly vpcCni: boolean;
  public readonly awsProvider?: TerraformProvider;
  public readonly tags?: Record<string, string>;
  public readonly propagatedTags?: Record<string, string>;
  public readonly permissionsBoundaryArn?: string;
  public readonly rolePath?: string;
  public readonly ipFamily: EksIpFamily;
  public readonly autoMode: boolean;

  /** @internal */
  protected readonly _callerArn: string;
  /** @internal */
  protected readonly _groups: AnyGroup[] = [];
  /** @internal */
  protected readonly _profiles: FargateProfile[] = [];
  /** @internal Whether there are nodes beside the groups that run the VPC CNI. */
  protected _hasOtherNodes = false;
  /** @internal */
  protected readonly _addons = new Map<string, Addon>();
  /** @internal Those that have an access entry. */
  protected readonly _principals = new Set<string>();
  /** @internal */
  protected _context!: EksContext;
  /** @internal */
  protected readonly _defaultAddons = new Set<string>();
  /** @internal */
  protected readonly _awsNodePlan: AwsNodePlan;
  private awsNode?: AwsNode;
  private plane!: ControlPlane;
  private poolRole?: PoolRole;
  private readonly podIdentities: { user: IConstruct; namespace: string }[] = [];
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
    this._awsNodePlan = planAwsNode(this, options, owned, preinstalled);
    this.clusterName = options.name;
    this.vpcCni = options.vpcCni ?? true;
    this.tags = deepText(options.tags);
    this.propagatedTags = options.propagateTags ? options.tags : undefined;
    this.permissionsBoundaryArn = options.permissionsBoundaryArn;
    this.rolePath = options.rolePath;
    this.ipFamily = options.ipFamily ?? EksIpFamily.IPV4;
    this.autoMode = options.autoMode ?? false;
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

  public get nodeSecurityGroupIds(): string[] {
    return this.options.nodeSecurityGroupIds ?? [this.clusterSecurityGroupId];
  }

  public get hasFargateProfiles(): boolean {
    return this._profiles.length > 0;
  }

  /** A managed node group, in the `nodes` stage. */
  public addNodeGroup(id: string, options: EksNodeGroupOptions = {}): IEksNodeGroup {
    return this.addGroup(id, options.name, () => new NodeGroup(this.homeScope, id, this._context, options));
  }

  /** An Auto Scaling group that EKS does not manage, in the `nodes` stage. Its nodes are drained before they go. */
  public addSelfManagedNodeGroup(id: string, options: EksSelfManagedNodeGroupOptions = {}): IEksSelfManagedNodeGroup {
    const create = (): SelfManagedGroup =>
      new SelfManagedGroup(this.homeScope, id, this._context, options, () => this._cli);
    return this.addGroup(id, `self-${id}`, create);
  }

  /** Runs the pods that it selects on Fargate, from the `nodes` stage until the controllers have gone. */
  public addFargateProfile(id: string, options: EksFargateProfileOptions): IEksFargateProfile {
    const twin = this._profiles.find((profile) => profile.profileId === id);
    if (twin) fail(this, `Fargate profile "${id}" has the ID of ${twin.node.path}.`, "Give each its own.");
    const profile = new FargateProfile(this.homeScope, id, this._context, options);
    this._profiles.push(profile);
    this.finishAtSynth();
    return profile;
  }

  /** An Auto Mode NodePool with a NodeClass of its own. Removing or renaming it terminates its nodes. */
  public addNodePool(name: string, options: EksNodePoolOptions = {}): IEksNodePool {
    if (!this.autoMode) fail(this, `Node pool "${name}" needs Auto Mode.`, "Set autoMode: true, or use addNodeGroup.");
    this.poolRole ??= new PoolRole(this.homeScope, this._context, this.options.nodeRolePermissions);
    return new NodePool(this.homeScope, name, this._context, this.poolRole, options);
  }

  /** Opens the security group that EKS creates, which the control plane and, by default, all nodes and pods are in. */
  public addIngressRule(id: string, options: EksIngressRuleOptions): VpcSecurityGroupIngressRule {
    requireKnown(this, "The rule's ID", id);
    return this.place(createIngressRule(this, id, this, options));
  }

  public requireAwsServices(...services: string[]): void {
    for (const service of services) checkService(this, "A service", service);
    this.plane.addEndpoints?.(services);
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
    const role = new NodeRole(options.scope ?? this.homeScope, id, this._context, options, this.isolated);
    this.plane.onDefaultSubnets?.(role);
    this._hasOtherNodes = true;
    this.finishAtSynth();
    return role;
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
    const connection = ClusterConnection.fromExec({ host: this.endpoint, caCertificate: plane.caCertificate, exec });
    // No rule for Auto Mode's pools: controllers run on their nodes to the end, and EKS removes those with the cluster.
    const bindings = { step: "load-balancers", apiGroup: "eks.amazonaws.com", kind: "TargetGroupBinding" } as const;
    this.connect(connection, { drains: this.autoMode ? [bindings] : [] });

    for (const name of plane.defaultAddons) this._defaultAddons.add(name);
    this.plane = plane;
    this._context = this.createContext(plane);
    if (this.runsNodeAgents || !this.owned) this.manageAwsNode();
    this.finishAtSynth();
  }

  private addGroup<T extends AnyGroup>(id: string, name: string | undefined, create: () => T): T {
    const twin = this._groups.find(
      (group) => group.groupId === id || group.nodeGroupName.toLowerCase() === name?.toLowerCase(),
    );
    if (twin) fail(this, `Node group "${id}" has the ID or the name of ${twin.node.path}.`, "Give each its own.");
    const group = create();
    this._groups.push(group);
    this.finishAtSynth();
    return group;
  }

  /** Auto Mode's nodes have the CNI, kube-proxy, DNS and the Pod Identity agent built in. */
  private get runsNodeAgents(): boolean {
    const hasOwnNodes = this._groups.length > 0 || this._hasOtherNodes || this._addons.has("vpc-cni");
    const { mode, preinstalled } = this._awsNodePlan;
    return !this.autoMode || hasOwnNodes || (this.owned ? preinstalled : mode !== AwsNodeMode.UNMANAGED);
  }

  private manageAwsNode(): AwsNode {
    return (this.awsNode ??= new AwsNode(this.homeScope, "aws-node", this._context, this._awsNodePlan));
  }

  /** Also called as the cluster grows, because a test or an Aspect may add to it after a first synth. */
  private finishAtSynth(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    const finish = (): void => {
      checkSameRegion(this.homeScope, this._provider);
      if (!this.options.overrides?.exec) checkGetTokenCanFollow(this, this._provider, this._cli);
      this._checkNodes();
      this.checkPodIdentities();
      this.finishAddons();
      handOver(this.homeScope, this, this._groups, this._profiles, this._cli);
      markOnRequest(this);
      this.isQueued = false;
    };
    // Queued anew at synth, so that it follows the hooks of controllers, which may add add-ons and identities.
    beforeWiring(this, () => beforeWiring(this, finish));
  }

  private finishAddons(): void {
    const cni = this.vpcCni ? cniSettings(this, this.plane.podNetwork) : {};
    // Only the add-on can be configured. An existing cluster's CNI is somebody else's until it is added here.
    if (this.owned && Object.keys(cni).length > 0) this._defaultAddons.add("vpc-cni");
    const builtIn = this.runsNodeAgents ? [] : [...NODE_AGENTS, ...(this.hasFargateProfiles ? [] : ["coredns"])];
    for (const name of this._defaultAddons) if (!this._addons.has(name) && !builtIn.includes(name)) this.addAddon(name);

    this._addons.get("vpc-cni")?.configure(cni);
    this._addons.get("aws-ebs-csi-driver")?.configure(ebsSettings(this));
    // This also restarts the pods that EKS installed, which Fargate takes only when they are created.
    if (this._runsCoreDnsOnFargate) this._addons.get("coredns")?.configure({ computeType: "Fargate" });
    if (this.runsNodeAgents) this.manageAwsNode().annotate(this._addons.get("vpc-cni"));
  }

  private checkPodIdentities(): void {
    for (const { user, namespace } of this.podIdentities) {
      const profile = this._profiles.find((candidate) => candidate.selects(namespace));
      if (!profile) continue;
      const problem = `It uses Pod Identity, but ${profile.node.path} runs ${namespace} on Fargate, which has none.`;
      fail(
        user,
        problem,
        "Use EksIdentityType.IRSA, or add a profile for that namespace first, which makes it the default.",
      );
    }
  }

  /** @internal */
  protected get _runsCoreDnsOnFargate(): boolean {
    return this._profiles.some((profile) => profile.selects("kube-system", COREDNS_LABELS));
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
    const { identityType = EksIdentityType.IRSA, nodeRolePermissions } = this.options;
    const cni = cniPermissions(plane.ipFamily);
    const onNodeRole = this.vpcCni && this._awsNodePlan.mode === AwsNodeMode.UNMANAGED;
    const nodePermissions = combine(this, { managedPolicyNames: NODE_POLICIES }, onNodeRole ? cni : undefined);
    const nodeRole = (id: string, purpose: string): string =>
      this.place(createInstanceRole(this, id, this, purpose, nodePermissions, nodeRolePermissions)).resource.arn;
    let oidcArn: string | undefined;
    let nodeRoleArn = this.options.nodeRoleArn;
    // An access entry is for Linux or for Windows, so the two cannot share a role.
    const windowsRoleArn = plane.podNetwork.windows ? nodeRole("windows-role", "windows") : undefined;
    let efaGroupId: string | undefined;
    return {
      cluster: this,
      clusterId: plane.id,
      owned: this.owned,
      join: plane,
      cniPermissions: cni,
      nodePermissions,
      podNetwork: describePodNetwork(plane.podNetwork),
      identityType: (namespace) =>
        this._profiles.some((profile) => profile.selects(namespace)) ? EksIdentityType.IRSA : identityType,
      usePodIdentity: (user, namespace) => {
        this.podIdentities.push({ user, namespace });
        this.requireAwsServices("eks-auth");
        if (!plane.hasPodIdentityAgent) this._defaultAddons.add("eks-pod-identity-agent");
        this.finishAtSynth();
      },
      oidcProvider: () => ({
        arn: (oidcArn ??= plane.oidcProviderArn()),
        issuer: hcl`trimprefix(${plane.issuerUrl}, "https://")`,
      }),
      nodeRoleArn: () => (nodeRoleArn ??= nodeRole("node-role", "node")),
      windowsRoleArn: () => windowsRoleArn,
      nodeSubnetIds: (user) => {
        plane.onDefaultSubnets?.(user);
        return this.nodeSubnetIds;
      },
      efaSecurityGroupId: () => (efaGroupId ??= this.place(createEfaSecurityGroup(this, this)).id),
      requireAccessEntries: (entry) => plane.requireAccessEntries?.(entry),
    };
  }
}
