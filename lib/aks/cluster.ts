import { DataAzurermClientConfig } from "@cdktf/provider-azurerm/lib/data-azurerm-client-config";
import { KubernetesCluster, KubernetesClusterConfig } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { ResourceGroup } from "@cdktf/provider-azurerm/lib/resource-group";
import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { UserAssignedIdentity } from "@cdktf/provider-azurerm/lib/user-assigned-identity";
import { Construct } from "constructs";
import { Manifest } from "../constructs/manifest";
import { Chain } from "../model/chain";
import { checkGuid, checkResourceId } from "../terraform/azure-ids";
import { addLifecycle } from "../terraform/lifecycle";
import { acceptServiceDefault } from "../terraform/service-default";
import { deepText, text } from "../terraform/text";
import { Cidr } from "../util/cidr";
import { checkId, fail, isKnown, requireKnown } from "../util/errors";
import { accessSettings, Caller, checkDefaultLogin, grantDeployers, kubeloginOptions } from "./access";
import { apiServerSettings } from "./api-server";
import { useClusterProvider } from "./azurerm-provider";
import { capacityErrors, SubnetUse } from "./capacity";
import { AksClusterBase } from "./cluster-base";
import { AksClusterProps, AksOwnIdentity } from "./cluster-props";
import { AksCni } from "./cni";
import { connectionTo } from "./connection";
import { AksDiskGroupOptions, AksDiskStorageClassOptions, diskSnapshotClass, diskStorageClass } from "./disks";
import { AksEgress } from "./egress";
import { featuresOf } from "./features";
import { acceptLaterSettings } from "./later-settings";
import { lockCluster } from "./lock";
import { sparingManagedIngress } from "./managed-ingress";
import { missingCni } from "./missing-cni";
import { checkGroupNames, dnsPrefix, groupName } from "./names";
import { Network } from "./network";
import { checkEgress, networkProfile } from "./network-profile";
import { AksUpgradeChannel } from "./operation-options";
import { operationSettings } from "./operations";
import { Patches } from "./patches";
import { Placement } from "./placement";
import { systemPool } from "./pool";
import { poolConflict } from "./pool-conflicts";
import { checkRanges, managedSubnet, serviceRange } from "./ranges";
import { guardCluster } from "./replacement";
import { assignToIdentity } from "./roles";
import { AksSubnet, AksSubnetOptions } from "./subnet";
import { checkVersion } from "./versions";

/** An AKS cluster with its network, its egress and its identity, each in place before what relies on it. */
export class AksCluster extends AksClusterBase {
  /** The cluster itself, for settings that have no prop. */
  public readonly resource: KubernetesCluster;
  public readonly clusterId: string;
  public readonly location: string;
  public readonly resourceGroupName: string;
  public readonly endpoint: string;
  public readonly oidcIssuerUrl: string;
  public readonly kubeletPrincipalId: string;
  /** The object ID of the control plane's identity. */
  public readonly principalId: string;
  public readonly automatic: boolean = false;
  public readonly managedCni: boolean;
  public readonly podCidr?: string;
  /** Undefined in a network that AKS manages. */
  public readonly networkId?: string;
  /** The system pool's. Undefined in a network that AKS manages. */
  public readonly subnetId?: string;
  /** @internal */
  protected readonly _patches?: Patches;
  private readonly network?: Network;
  private readonly assignsRoles: boolean;
  private readonly innerRanges: (Cidr | undefined)[];

  /** Needs an azurerm provider in the stack, and in `bootstrapStack` if that gets pools, subnets or identities. */
  public constructor(scope: Construct, id: string, props: AksClusterProps) {
    super(scope, id, sparingManagedIngress(props), true);
    const egress = (props.egress ?? AksEgress.natGateway())._spec;
    const cni = (props.cni ?? AksCni.overlay())._spec;
    checkGroupNames(this, props);
    checkEgress(this, egress);
    checkVersion(this, props.version, props.upgradeChannel);
    this.location = props.location;
    this.managedCni = cni.kind !== "own";
    this.podCidr = cni.podCidr;

    this.resourceGroupName = props.resourceGroupName ?? this.createGroup(props);
    const placement = new Placement(props.name, props.location, this.resourceGroupName, props.tags);
    const { identityId, principalId, assignRoles = true } = this.identityFor(placement, props.identity);
    this.principalId = principalId;
    if (egress.outboundType !== "managedNATGateway") {
      this.network = new Network(this, "network", { placement, egress, ...(assignRoles && { principalId }) });
      this.networkId = this.network.networkId;
      this.subnetId = this.network.subnets[0].subnetId;
    }
    const services = serviceRange(this, props.serviceCidr, props.dnsServiceIp);
    this.innerRanges = [
      Cidr.parse(this, "serviceCidr", services.serviceCidr),
      Cidr.parse(this, "podCidr", cni.podCidr),
    ];
    const base = { cluster: this, placement, network: this.network, ...(assignRoles && { principalId }) };
    const features = featuresOf(base, props, cni);
    this.checkRanges();

    const prerequisites = [this.network, ...features].flatMap((part) => part?.prerequisites ?? []);
    if (props.privateDnsZoneId !== undefined && assignRoles) {
      const grant = { role: "Private DNS Zone Contributor", scope: props.privateDnsZoneId };
      prerequisites.push(assignToIdentity(this, "dns_zone_role", principalId, grant));
    }
    let config: DataAzurermClientConfig | undefined;
    const caller: Caller = () => (config ??= new DataAzurermClientConfig(this, "caller"));
    const system = systemPool(this, props);
    this._pools.push(system);

    const settings: KubernetesClusterConfig = {
      ...placement.named(),
      ...operationSettings(this, props),
      ...accessSettings(this, props, caller),
      ...apiServerSettings(this, props, egress, this.network?.addresses),
      ...features.reduce((all, feature) => ({ ...all, ...feature.settings }), {}),
      dnsPrefix: dnsPrefix(props.name),
      nodeResourceGroup: text(props.nodeResourceGroupName),
      identity: { type: "UserAssigned", identityIds: [text(identityId)] },
      networkProfile: networkProfile(this, egress, cni, services),
      defaultNodePool: {
        ...system.settings(this.subnetId),
        onlyCriticalAddonsEnabled: props.systemPool?.criticalAddonsOnly,
      },
      // Always on: were it tied to the workload identities, removing the last one would replace the cluster.
      oidcIssuerEnabled: true,
      workloadIdentityEnabled: true,
      // The system pool is rolled or rotated within an update of the cluster.
      timeouts: { update: system.timeouts.update },
      dependsOn: prerequisites,
    };
    this.resource = new KubernetesCluster(this, "resource", settings);
    // So that a change that would replace it fails in the plan, and not against the lock.
    if (props.deletionProtection) addLifecycle(this.resource, { preventDestroy: true });
    guardCluster(this, this.resource, props);
    // AKS needs the range of a CNI that it does not run, but does not report it, and the difference would replace it.
    if (!this.managedCni) addLifecycle(this.resource, { ignoreChanges: ["network_profile[0].pod_cidr"] });
    if (system.mayHaveGpus) acceptServiceDefault(this.resource, "default_node_pool.gpu_driver");
    this.clusterId = this.resource.id;
    this.oidcIssuerUrl = this.resource.oidcIssuerUrl;
    this.kubeletPrincipalId = this.resource.kubeletIdentity.objectId;

    if (props.entraId) grantDeployers(this, this.clusterId, props.entraId, caller);
    this.protect(props, this.publishMetrics(props));
    this.assignsRoles = assignRoles;
    requireKnown(this, "deleteDisksWithCluster", props.deleteDisksWithCluster);
    const diskLoss = props.deleteDisksWithCluster === true ? "accept" : "refuse";
    Chain.of(this).disks = { diskLoss, nodeResourceGroup: this.resource.nodeResourceGroup };
    // The provider deletes a pool by evicting its pods, which a budget can refuse for good. Operators, AKS's Calico
    // among them, put their budgets back at once, and that must not stop the destroy.
    const budgets = { step: "nodes", apiGroup: "policy", kind: "PodDisruptionBudget", once: true } as const;
    const connection = connectionTo(this, this.resource, kubeloginOptions(props));
    checkDefaultLogin(this, props);
    this.endpoint = connection._spec.host!;
    this.connect(connection, { drains: [budgets, ...features.flatMap(({ drains = [] }) => drains)] });
    for (const feature of features) feature.complete?.(this.resource);
    acceptLaterSettings(this, props.name);
    this._patches = this.acceptPatches(props);
    // The system pool is born with the cluster, but with a CNI of the user's it turns Ready only after `plugins`.
    system.expectNodes(this.stages.nodes, this.homeScope);
    this.node.addValidation({ validate: () => capacityErrors(this, cni, this.subnetUses()) });
    this.node.addValidation({ validate: () => this._pools.flatMap((pool) => poolConflict(this, pool, props, cni)) });
    if (!this.managedCni) this.node.addValidation({ validate: () => missingCni(this) });
  }

  /** The public addresses that the cluster's traffic leaves from. */
  public get egressAddresses(): string[] {
    const remedy = "Use AksEgress.natGateway(), or give your own gateway or routes their `addresses`.";
    return this.network?.addresses ?? fail(this, "The addresses of this egress are not known.", remedy);
  }

  /** A further subnet for pools. It gets the cluster's egress, and the control plane gets its role on it. */
  public addSubnet(id: string, options: AksSubnetOptions): AksSubnet {
    checkId(this, "A subnet", id);
    if (!this.network) {
      const problem = `Subnet "${id}" cannot be added: with a managed NAT gateway, AKS manages the network too.`;
      fail(this, problem, "Use AksEgress.natGateway().");
    }
    const subnet = this.network.addSubnet(this.homeScope, id, options);
    this.checkRanges();
    useClusterProvider(subnet, this);
    // In a bootstrap stack it comes after the cluster, and goes with its pools.
    if (this.homeScope === this) this.resource.node.addDependency(...subnet._prerequisites);
    return subnet;
  }

  /** A storage class whose disks outlive the cluster, in a resource group of their own. Returns its manifest. */
  public addDiskStorageClass(name: string, options: AksDiskStorageClassOptions): Manifest {
    return diskStorageClass(this, name, { ...options, assignRole: options.assignRole ?? this.assignsRoles });
  }

  /** A volume snapshot class whose snapshots outlive the cluster, in a resource group of their own. Returns its manifest. */
  public addDiskSnapshotClass(name: string, options: AksDiskGroupOptions): Manifest {
    return diskSnapshotClass(this, name, { ...options, assignRole: options.assignRole ?? this.assignsRoles });
  }

  /** @internal */
  protected _subnetFor(asked: AksSubnet | undefined): AksSubnet | undefined {
    if (asked && !this.network?.subnets.includes(asked)) {
      fail(this, `The subnet ${asked.node.path} belongs to another cluster.`, "Use one from this cluster's addSubnet.");
    }
    return asked ?? this.network?.subnets[0];
  }

  private createGroup(props: AksClusterProps): string {
    const { location, tags } = props;
    return new ResourceGroup(this, "group", deepText({ name: groupName(props), location, tags })).name;
  }

  private acceptPatches(props: AksClusterProps): Patches | undefined {
    const { upgradeChannel: channel } = props;
    if (channel === undefined || (isKnown(channel) && channel !== AksUpgradeChannel.PATCH)) return undefined;
    const own = new Patches(this, this, groupName(props), true);
    own.acceptOnCluster(this.resource);
    return this.homeScope === this ? own : new Patches(this.homeScope, this, groupName(props), false);
  }

  /** A system-assigned identity would not exist before the cluster, so it could not be given its roles in time. */
  private identityFor(placement: Placement, own?: AksOwnIdentity): AksOwnIdentity {
    if (!own) {
      const { id, principalId } = new UserAssignedIdentity(this, "identity", placement.named("identity"));
      return { identityId: id, principalId };
    }
    checkResourceId(this, "identity.identityId", own.identityId, "Microsoft.ManagedIdentity/userAssignedIdentities");
    checkGuid(this, "identity.principalId", own.principalId ?? "");
    requireKnown(this, "identity.assignRoles", own.assignRoles);
    return own;
  }

  private publishMetrics({ metricsPublisher = true }: AksClusterProps): RoleAssignment | undefined {
    requireKnown(this, "metricsPublisher", metricsPublisher);
    return metricsPublisher ? this.grantOnCluster("metrics_role", "Monitoring Metrics Publisher") : undefined;
  }

  private protect({ deletionProtection }: AksClusterProps, metricsRole?: RoleAssignment): void {
    if (deletionProtection === undefined) return;
    // It has to be there with `false` too, which is how the lock is lifted.
    const latch = metricsRole ?? this.grantOnCluster("lock_latch", "Reader");
    if (deletionProtection) lockCluster(this, this.clusterId, latch);
  }

  private grantOnCluster(id: string, role: string): RoleAssignment {
    return assignToIdentity(this, id, this.principalId, { role, scope: this.clusterId });
  }

  private checkRanges(): void {
    checkRanges(this, this.innerRanges, [this.network?.range]);
    const subnets = [...this.subnetUses().map(({ range }) => range), ...(this.network?.delegatedRanges ?? [])];
    checkRanges(this, this.innerRanges, subnets);
  }

  private subnetUses(): SubnetUse[] {
    if (!this.network) return [{ range: managedSubnet(this), pools: this._pools }];
    return this.network.subnets.map((subnet) => ({
      range: subnet._range,
      pools: this._pools.filter((pool) => this._subnetFor(pool.options.subnet) === subnet),
    }));
  }
}
