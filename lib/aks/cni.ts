/** What enforces NetworkPolicy objects. */
export enum AksNetworkPolicy {
  /** Also makes Cilium the data plane, run by AKS. */
  CILIUM = "cilium",
  /** Calico, run by AKS. */
  CALICO = "calico",
  /** Azure Network Policy Manager, which Microsoft is retiring. Not for Windows. */
  AZURE = "azure",
  /** NetworkPolicy objects are accepted, and have no effect. */
  NONE = "none",
}

/** For a CNI whose pods have a range of their own. */
export interface AksPodRangeOptions {
  /**
   * Pods' addresses, which never leave the cluster. Changing it replaces the cluster. With your own CNI a change does
   * not reach AKS, which goes on routing the first range.
   * @default "10.244.0.0/16"
   */
  readonly podCidr?: string;
}

/** For a CNI that AKS runs. */
export interface AksPolicyOptions {
  /**
   * What enforces NetworkPolicy objects. Changing it replaces the cluster, except from `NONE` to `AZURE` or `CALICO`.
   * From azurerm 4.59 on, a move to `CILIUM` is made in place too, and reimages all pools at once. The provider cannot
   * remove a policy, so a change from `AZURE` or `CALICO` to `NONE` does nothing.
   * @default - `CILIUM` with an overlay, else `AZURE`
   */
  readonly policy?: AksNetworkPolicy;
}

/** What `AksCni.overlay` takes. */
export interface AksOverlayOptions extends AksPodRangeOptions, AksPolicyOptions {}

/** @internal */
export interface CniSpec extends AksPodRangeOptions {
  readonly kind: "overlay" | "flat" | "own";
  readonly policy: AksNetworkPolicy;
}

const POD_CIDR = "10.244.0.0/16";

/** How pods get their addresses. */
export class AksCni {
  /** Azure CNI Overlay: only nodes take addresses from the subnet, and each takes a /24 of the pod range. */
  public static overlay({ podCidr = POD_CIDR, policy = AksNetworkPolicy.CILIUM }: AksOverlayOptions = {}): AksCni {
    return new AksCni({ kind: "overlay", podCidr, policy });
  }

  /** Azure CNI on the nodes' subnet: each node reserves an address for every pod that it may run. */
  public static flat({ policy = AksNetworkPolicy.AZURE }: AksPolicyOptions = {}): AksCni {
    return new AksCni({ kind: "flat", policy });
  }

  /** No CNI. Install one in the `plugins` stage: until then no node is Ready. */
  public static bringYourOwn({ podCidr = POD_CIDR }: AksPodRangeOptions = {}): AksCni {
    return new AksCni({ kind: "own", podCidr, policy: AksNetworkPolicy.NONE });
  }

  /** @internal */
  public readonly _spec: CniSpec;

  private constructor(spec: CniSpec) {
    this._spec = spec;
  }
}
