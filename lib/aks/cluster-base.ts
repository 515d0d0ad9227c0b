import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { TerraformProvider } from "cdktf";
import { Construct } from "constructs";
import { ClusterBase } from "../constructs/cluster";
import { beforeWiring } from "../model/late";
import { poolHandOver, Succession } from "../steps/hand-over";
import { checkResourceId, partOfId } from "../terraform/azure-ids";
import { checkId, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { NodeTaint } from "../util/node-labels";
import { useClusterProvider } from "./azurerm-provider";
import { AksClusterOptions } from "./cluster-props";
import { acceptLaterSettings } from "./later-settings";
import { AksNodePool } from "./node-pool";
import { Patches } from "./patches";
import { Placement } from "./placement";
import { Pool, POOL_LABEL } from "./pool";
import { AksNodePoolOptions } from "./pool-options";
import { assignToIdentity } from "./roles";
import { AksSubnet } from "./subnet";
import { AksWorkloadIdentityOptions, IAksCluster } from "./types";
import { VersionPolicy } from "./versions";
import { AksWorkloadIdentity } from "./workload-identity";

/** What `grantRegistryPull` takes. */
export interface AksRegistryOptions {
  /** The resource ID of an Azure Container Registry. */
  readonly registryId: string;
  /**
   * The registry grants permissions by repository (ABAC), where AcrPull has no effect.
   * @default false
   */
  readonly repositoryPermissions?: boolean;
}

/** What a new and an existing AKS cluster share. */
export abstract class AksClusterBase extends ClusterBase implements IAksCluster {
  public abstract readonly clusterId: string;
  public abstract readonly location: string;
  public abstract readonly resourceGroupName: string;
  public abstract readonly endpoint: string;
  public abstract readonly oidcIssuerUrl: string;
  public abstract readonly kubeletPrincipalId: string;
  public abstract readonly automatic: boolean;
  public readonly clusterName: string;
  public readonly azurermProvider?: TerraformProvider;
  /** @internal Those of the stack that has the pools. Undefined where AKS is known not to patch by itself. */
  protected abstract readonly _patches?: Patches;
  /** @internal */
  protected readonly _pools: Pool[] = [];
  private readonly successions: Succession[] = [];

  protected constructor(
    scope: Construct,
    id: string,
    private readonly aksOptions: AksClusterOptions & VersionPolicy,
    owned: boolean,
  ) {
    super(scope, id, aksOptions, { platform: "aks", owned });
    const rule = "up to 63 letters, digits, hyphens and underscores, with a letter or digit at each end";
    checkPattern(this, "name", aksOptions.name ?? "", /^[a-z0-9]([\w-]{0,61}[a-z0-9])?$/i, rule);
    this.clusterName = aksOptions.name;
    this.azurermProvider = aksOptions.provider;
    useClusterProvider(this, this);
    beforeWiring(this, () => poolHandOver(this.homeScope, this, POOL_LABEL, this.successions));
  }

  public get subscriptionId(): string {
    return partOfId(this.clusterId, "subscription");
  }

  public get nodeTaints(): NodeTaint[] {
    return this._pools.flatMap(({ options }) => options.taints ?? []);
  }

  /** Adds a user pool to the `nodes` stage, whose checkpoint then waits for the pool's minimum of Ready nodes. */
  public addNodePool(id: string, options: AksNodePoolOptions): AksNodePool {
    checkId(this, "A pool", id);
    const { version, upgradeChannel, tags } = this.aksOptions;
    const subnet = this._subnetFor(options.subnet);
    const context = { cluster: this, label: id, minSize: 1, version, upgradeChannel, tags, subnet };
    const pool = new AksNodePool(this.homeScope, `pool_${id}`, options, context);
    const names = ({ name, temporaryName }: Pool): string[] => [name, temporaryName].filter(isKnown);
    const twin = this._pools.find((other) => names(other).some((name) => names(pool._pool).includes(name)));
    if (twin) fail(pool, `Its name "${pool._pool.name}" is taken by pool "${twin.label}".`, "Give it another name.");
    this._pools.push(pool._pool);
    this.successions.push(pool._succession);
    this._patches?.acceptOnPool(pool.resource);
    useClusterProvider(pool, this);
    acceptLaterSettings(pool, this.clusterName);
    return pool;
  }

  public addWorkloadIdentity(id: string, options: AksWorkloadIdentityOptions): AksWorkloadIdentity {
    checkId(this, "An identity", id);
    const placement = new Placement(this.clusterName, this.location, this.resourceGroupName, this.aksOptions.tags);
    const identity = new AksWorkloadIdentity(
      options.scope ?? this.homeScope,
      `identity_${id}`,
      this,
      placement,
      options,
    );
    useClusterProvider(identity, this);
    acceptLaterSettings(identity, this.clusterName);
    return identity;
  }

  /** Lets the nodes pull from a registry, from before the `plugins` stage. The kubelet has an identity of its own. */
  public grantRegistryPull(id: string, { registryId, repositoryPermissions }: AksRegistryOptions): RoleAssignment {
    requireKnown(this, "repositoryPermissions", repositoryPermissions);
    checkResourceId(this, "registryId", registryId, "Microsoft.ContainerRegistry/registries");
    const role = repositoryPermissions ? "Container Registry Repository Reader" : "AcrPull";
    return assignToIdentity(this, `registry_${id}`, this.kubeletPrincipalId, { role, scope: registryId });
  }

  /** @internal The subnet of a pool that asks for this one, or for none. */
  protected abstract _subnetFor(asked: AksSubnet | undefined): AksSubnet | undefined;
}
