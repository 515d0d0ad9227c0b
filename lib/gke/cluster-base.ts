import type { ContainerCluster } from "@cdktf/provider-google/lib/container-cluster";
import { TerraformProvider, Token } from "cdktf";
import { Construct } from "constructs";
import { ClusterConnection } from "../connection/cluster-connection";
import { ClusterBase } from "../constructs/cluster";
import { beforeWiring } from "../model/late";
import { DrainRuleInput } from "../protocol/input";
import { poolHandOver } from "../steps/hand-over";
import { findProvider } from "../terraform/cloud-provider";
import { hcl } from "../terraform/text";
import { byText } from "../util/collections";
import { checkId, fail, requireKnown } from "../util/errors";
import { checkTaints, NodeTaint } from "../util/node-labels";
import { withoutTokens } from "../util/tokens";
import { GkeClusterOptions } from "./cluster-options";
import { GkeContext } from "./context";
import { serverAt } from "./endpoint";
import { execPlugin } from "./exec";
import { checkEmail, checkLocation, checkName, checkProject } from "./names";
import { GkeNodePool } from "./node-pool";
import { GkeNodePoolOptions } from "./node-pool-options";
import { orderPools } from "./pool-order";
import { POOL_LABEL } from "./successor";
import { GkeWorkloadIdentityOptions, IGkeCluster } from "./types";
import { GkeWorkloadIdentity } from "./workload-identity";

/**
 * An endpoint group that is left behind keeps its network from being deleted. No Service or Ingress waits for its
 * groups: GKE collects them every two minutes, once nothing asks for them.
 */
const ENDPOINT_GROUP_RULES: DrainRuleInput[] = [
  {
    step: "load-balancers",
    apiGroup: "",
    kind: "Service",
    annotation: { name: "cloud.google.com/neg", contains: "exposed_ports" },
  },
  { step: "load-balancers", apiGroup: "networking.gke.io", kind: "ServiceNetworkEndpointGroup", waitOnly: true },
];

/** What `GkeCluster` and `ExistingGkeCluster` share. */
export abstract class GkeClusterBase extends ClusterBase implements IGkeCluster {
  public readonly clusterName: string;
  public readonly location: string;
  public readonly googleProvider?: TerraformProvider;
  public readonly autopilot: boolean;
  public abstract readonly project: string;
  public abstract readonly endpoint: string;
  public abstract readonly podCidr: string;
  public abstract readonly dataplaneV2?: boolean;
  /** @internal */
  protected abstract readonly _context: GkeContext;
  private readonly pools: GkeNodePool[] = [];
  private readonly poolNames = new Set<string>();
  private readonly poolTaints: NodeTaint[] = [];
  private readonly taints = new Map<string, NodeTaint>();

  protected constructor(scope: Construct, id: string, props: GkeClusterOptions, owned: boolean) {
    const markerNamespace = props.markerNamespace ?? (props.autopilot ? "default" : undefined);
    super(scope, id, { ...props, markerNamespace }, { platform: "gke", owned });
    checkName(this, "name", props.name);
    checkLocation(this, props.location);
    checkProject(this, "project", props.project);
    checkEmail(this, "nodeServiceAccountEmail", props.nodeServiceAccountEmail);
    for (const prop of ["useApplicationDefaultCredentials", "autopilot", "useDnsEndpoint"] as const) {
      requireKnown(this, prop, props[prop]);
    }
    this.autopilot = props.autopilot ?? false;
    if (this.autopilot && markerNamespace === "kube-system") {
      fail(this, 'markerNamespace is "kube-system", where Autopilot refuses all writes.', "Leave it out.");
    }
    this.clusterName = props.name;
    this.location = props.location;
    this.googleProvider = props.provider;
    this.requireProvider(this);
    beforeWiring(this, () => {
      orderPools(this, this.pools, owned);
      const successions = this.pools.map(({ _succession }) => _succession);
      // GKE deletes a pool's nodes whatever their pods' disruption budgets say.
      if (!this.autopilot) poolHandOver(this.homeScope, this, POOL_LABEL, successions);
    });
  }

  public get nodeTaints(): NodeTaint[] {
    return [...this.poolTaints, ...this.taints.values()];
  }

  /** Adds a pool to the `nodes` stage, whose checkpoint then waits for the pool's minimum of Ready nodes. */
  public addNodePool(id: string, options: GkeNodePoolOptions): GkeNodePool {
    checkId(this, "A pool", id);
    if (this.autopilot) {
      fail(
        this,
        `The pool "${id}" cannot be added, as Autopilot manages the nodes.`,
        "Select nodes in the pods' specs.",
      );
    }
    const name = options.name ?? id;
    if (this.poolNames.has(name)) fail(this, `Two pools are named "${name}".`, "Give each a name of its own.");
    this.poolNames.add(name);
    const pool = new GkeNodePool(this.homeScope, id, this._context, options);
    this.pools.push(pool);
    this.poolTaints.push(...(options.taints ?? []));
    this.requireProvider(pool);
    this.applyTaints();
    return pool;
  }

  public addWorkloadIdentity(id: string, options: GkeWorkloadIdentityOptions): GkeWorkloadIdentity {
    checkId(this, "An identity", id);
    const identity = new GkeWorkloadIdentity(options.scope ?? this.homeScope, `identity-${id}`, this._context, options);
    this.requireProvider(identity);
    return identity;
  }

  public addNodeTaint(taint: NodeTaint): void {
    checkTaints(this, [taint]);
    const key = `${taint.key}:${taint.effect}`;
    const other = this.taints.get(key);
    if (other && (other.value ?? "") !== (taint.value ?? "")) {
      fail(this, `The taint "${key}" is added with the values "${other.value}" and "${taint.value}".`, "Keep one.");
    }
    this.taints.set(key, taint);
    this.applyTaints();
  }

  public abstract addWebhookPort(port: number): void;

  /** @internal */
  protected _connectTo(endpoint: string, caCertificate: string, props: GkeClusterOptions): void {
    const server = serverAt(endpoint, caCertificate, props.overrides?.endpoint);
    const exec = execPlugin(this, props);
    this.connect(ClusterConnection.fromExec({ ...server, exec }), { drains: ENDPOINT_GROUP_RULES });
  }

  /** @internal A zonal cluster's own zone is not among its node locations. */
  protected _zoneCountOf({ nodeLocations }: Pick<ContainerCluster, "nodeLocations">): number {
    return Token.asNumber(hcl`length(${nodeLocations}) + length(split("-", ${this.location})) - 2`);
  }

  private applyTaints(): void {
    const sorted = [...this.taints].sort(byText(([key]) => withoutTokens(key)));
    for (const pool of this.pools) pool._setClusterTaints(sorted.map(([, taint]) => taint));
  }

  private requireProvider(scope: Construct): void {
    beforeWiring(scope, () => findProvider(scope, "google", this.googleProvider?.alias));
  }
}
