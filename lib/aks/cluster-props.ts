import { TerraformProvider } from "cdktf";
import { ClusterOptions } from "../model/cluster-options";
import { AksApplicationGateway } from "./application-gateway";
import { AksCni } from "./cni";
import { AksCustomerKeys } from "./customer-keys";
import { AksEgress } from "./egress";
import { AksKeyVaultDriver } from "./key-vault";
import { AksManagedIngress } from "./managed-ingress";
import { AksWorkspace } from "./monitoring";
import { AksAutoscalerProfile, AksMaintenanceWindow, AksSkuTier, AksUpgradeChannel } from "./operation-options";
import { AksSystemPoolOptions } from "./pool-options";
import { AksEntraId } from "./sign-in";

/** What a new and an existing AKS cluster both take. */
export interface AksClusterOptions extends ClusterOptions {
  /** Up to 63 letters, digits, hyphens and underscores. */
  readonly name: string;
  /**
   * Another stack that holds part of the cluster needs a provider with the same alias.
   * @default - the stack's azurerm provider that has no alias
   */
  readonly provider?: TerraformProvider;
  /**
   * For every Azure resource that the construct creates. Tags that others add stay. One more, `kube-lifecycle-tags`,
   * lists yours, so that a tag which leaves the code is removed.
   * @default - the resources keep whatever tags they have
   */
  readonly tags?: Record<string, string>;
}

/** A user-assigned identity of your own, for the control plane. */
export interface AksOwnIdentity {
  /** Its resource ID. */
  readonly identityId: string;
  /** Its object ID, not its client ID. */
  readonly principalId: string;
  /**
   * Turn it off if the identity has its roles on the network, the egress and the private DNS zone already.
   * On a deployed cluster, turning it off removes the roles that were assigned here.
   * @default true
   */
  readonly assignRoles?: boolean;
}

/** A key for logging in to the nodes. */
export interface AksSsh {
  /** An RSA public key, as in `authorized_keys`. */
  readonly publicKey: string;
  /**
   * The administrator's account on each node.
   * @default "azureuser"
   */
  readonly username?: string;
}

/** The API server's subnet: `cidr` or `subnetId`, or neither in a network that AKS manages. */
export interface AksApiServerSubnet {
  /**
   * A free range in the cluster's network, /28 or larger, for a new subnet.
   * @default - `subnetId`
   */
  readonly cidr?: string;
  /**
   * Your subnet in the cluster's network, delegated to `Microsoft.ContainerService/managedClusters`.
   * @default - `cidr`
   */
  readonly subnetId?: string;
}

/** Changing `name`, `location` or either resource group replaces the cluster. */
export interface AksClusterProps extends AksClusterOptions {
  /** Such as "westeurope". */
  readonly location: string;
  /**
   * Your resource group.
   * @default - a new one, `<name>-rg`
   */
  readonly resourceGroupName?: string;
  /**
   * The group that AKS creates for nodes, disks and load balancers. It must not exist.
   * @default - `MC_<group>_<name>_<location>`
   */
  readonly nodeResourceGroupName?: string;
  /**
   * Let a deploy replace the cluster under the same name, which loses everything in it. Set it for that one deploy.
   * @default false - such a plan is refused
   */
  readonly allowReplacement?: boolean;
  /**
   * Let a destroy go on although it loses the disks, snapshots and file shares in the node resource group. AKS deletes those with
   * the cluster, whatever their reclaim policy. `addDiskStorageClass` keeps disks elsewhere.
   * @default false - the destroy stops before it deletes anything, and lists them
   */
  readonly deleteDisksWithCluster?: boolean;
  /**
   * What the control plane acts as.
   * @default - a new user-assigned identity
   */
  readonly identity?: AksOwnIdentity;
  /**
   * Give the control plane's identity Monitoring Metrics Publisher on the cluster. It has no part in egress. Without
   * it, lift `deletionProtection` with `false` and not by removing that prop, so that the role assignment which holds
   * the lock outlasts it.
   * @default true
   */
  readonly metricsPublisher?: boolean;

  /**
   * How nodes reach the internet, and the network that it applies to.
   * @default AksEgress.natGateway()
   */
  readonly egress?: AksEgress;
  /**
   * How pods get their addresses. Changing it can replace the cluster.
   * @default AksCni.overlay()
   */
  readonly cni?: AksCni;
  /**
   * Services' addresses, from a /13 to a /28. Changing it replaces the cluster.
   * @default "10.245.0.0/16"
   */
  readonly serviceCidr?: string;
  /**
   * The cluster's DNS server, within `serviceCidr`. Changing it replaces the cluster.
   * @default - the tenth address after the start of `serviceCidr`
   */
  readonly dnsServiceIp?: string;
  /**
   * The pool that is created with the cluster, before `plugins`.
   * @default - two Standard_D4s_v5 nodes that take any pod
   */
  readonly systemPool?: AksSystemPoolOptions;
  /**
   * AKS runs Karpenter, which adds nodes for the NodePools that you declare. It needs azurerm 4.57 or later, and pools
   * of a fixed size.
   * @default false
   */
  readonly nodeAutoProvisioning?: boolean;

  /**
   * Sign in through Microsoft Entra ID.
   * @default - local accounts only
   */
  readonly entraId?: AksEntraId;
  /**
   * Client certificates with full permissions. They are kept in Terraform's state.
   * @default - off with `entraId`, else on
   */
  readonly localAccounts?: boolean;
  /**
   * Reach the API server only from the virtual network and its peers. Changing it replaces the cluster.
   * @default false
   */
  readonly privateCluster?: boolean;
  /**
   * Your private DNS zone, for a private cluster. Changing it replaces the cluster.
   * @default - AKS creates one
   */
  readonly privateDnsZoneId?: string;
  /**
   * Who may reach the public API server: list wherever Terraform runs. The cluster's own egress is added. Removing the
   * prop leaves the last list in force. To lift it, also run `az aks update` with
   * `--api-server-authorized-ip-ranges ""`.
   * @default - everyone
   */
  readonly publicAccessCidrs?: string[];
  /**
   * Give the API server an address in the cluster's network. Removing it replaces the cluster. After you add it to a
   * running cluster, stop and start the cluster.
   * @default - nodes reach the API server through its endpoint
   */
  readonly apiServerVnetIntegration?: AksApiServerSubnet;
  /**
   * Your keys for Secrets and disks.
   * @default - only Azure's own encryption
   */
  readonly customerKeys?: AksCustomerKeys;

  /**
   * The control plane's Kubernetes version, such as "1.35". Pools follow it unless they have their own.
   * @default - Azure's default at creation
   */
  readonly version?: string;
  /**
   * Lets AKS upgrade by itself. `PATCH` takes only a minor `version`, and `STABLE` and `RAPID` take none.
   * @default - Kubernetes is upgraded only when `version` changes
   */
  readonly upgradeChannel?: AksUpgradeChannel;
  /**
   * When AKS may upgrade Kubernetes and the nodes' images by itself. Removing the prop leaves the window in force.
   * @default - at any time, unless a policy sets a window
   */
  readonly maintenanceWindow?: AksMaintenanceWindow;
  /**
   * The control plane's pricing tier. `PREMIUM` also turns on long-term support.
   * @default AksSkuTier.STANDARD
   */
  readonly skuTier?: AksSkuTier;
  /**
   * Tunes the cluster autoscaler, for all pools at once.
   * @default - Azure's defaults
   */
  readonly autoscalerProfile?: AksAutoscalerProfile;
  /**
   * Install the Azure Policy add-on. Removing the prop leaves it on; `false` turns it off.
   * @default - off, unless a policy turns it on
   */
  readonly azurePolicy?: boolean;
  /**
   * Send containers' logs and inventory to this Log Analytics workspace. It comes with the data collection rule that
   * the agent needs, which goes with the prop. A destroy leaves the workspace and its data.
   * @default - none are collected
   */
  readonly containerInsights?: AksWorkspace;
  /**
   * Send Prometheus metrics to this Azure Monitor workspace. Its collection rule is as for `containerInsights`.
   * @default - none are collected
   */
  readonly managedPrometheus?: AksWorkspace;
  /**
   * Let pods mount what is in a Key Vault. A SecretProviderClass names the driver's identity by
   * `cluster.resource.keyVaultSecretsProvider.secretIdentity.get(0).clientId`. Remove those classes in a deploy before
   * the one that removes the driver.
   * @default - the driver is not installed
   */
  readonly keyVaultDriver?: AksKeyVaultDriver;
  /**
   * An NGINX ingress controller that AKS runs, and that is retired. The `controllers` checkpoint waits for it. The
   * drain leaves `app-routing-system` alone, because the add-on would recreate its Service.
   * @default - none
   */
  readonly managedIngress?: AksManagedIngress;
  /**
   * An ingress controller that configures an Application Gateway.
   * @default - none
   */
  readonly applicationGateway?: AksApplicationGateway;
  /**
   * Adding or changing it replaces the cluster.
   * @default - no key of yours is on the nodes
   */
  readonly ssh?: AksSsh;
}
