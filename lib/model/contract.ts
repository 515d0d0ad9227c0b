import { Check } from "./check";

/** The steps of the drain, in order. */
export enum DrainStep {
  /** What would recreate things. This step already runs before the workloads are destroyed. */
  GITOPS = "gitops",
  /** Ingresses, Gateways and LoadBalancer Services. */
  LOAD_BALANCERS = "load-balancers",
  /** Volume claims, on opt-in, and the wait for the volumes of those that were deleted. */
  VOLUMES = "volumes",
  /** Nodes that an autoscaler launched. */
  NODES = "nodes",
}

/** A kind of Kubernetes object, in whichever version the cluster serves. */
export interface ObjectKind {
  /** Such as `cert-manager.io`. Empty for the core group. */
  readonly apiGroup: string;
  /** As in a manifest, such as `Certificate`. */
  readonly kind: string;
}

/** A kind whose objects a controller must finalize before they can go. */
export interface FinalizedKind extends ObjectKind {
  /** Each matches every finalizer that starts with it. */
  readonly finalizers: string[];
}

/** A kind that the drain deletes, whoever created its objects. A controller's rules run in the order given. */
export interface DrainRule extends ObjectKind {
  /** When in the drain they are deleted. */
  readonly step: DrainStep;
  /**
   * Only wait for these objects, which go when those of an earlier rule do.
   * @default false
   */
  readonly waitOnly?: boolean;
  /**
   * Leave the objects that these own to a later rule.
   * @default false
   */
  readonly orphanDependents?: boolean;
  /**
   * The start of the finalizer with which deleting an object also deletes what it deployed. Where that could take
   * volume claims along without the user's opt-in, the object is suspended instead.
   * @default - deleting never cascades to claims
   */
  readonly cascadeFinalizer?: string;
  /**
   * The merge patch that suspends an object.
   * @default - it cannot be suspended
   */
  readonly suspendPatch?: Record<string, unknown>;
}

/** What a controller serves, finalizes and needs. */
export interface ControllerContract {
  /**
   * CustomResourceDefinitions that must be established, such as `certificates.cert-manager.io`.
   * @default - only those in its charts' manifests
   */
  readonly crds?: string[];
  /**
   * Names of webhook configurations that must answer. The other members of its stage wait until they do.
   * @default - none
   */
  readonly webhooks?: string[];
  /**
   * Its webhooks see every new Service, so it goes before other controllers with webhooks too.
   * @default false
   */
  readonly interceptsServices?: boolean;
  /**
   * What else must hold before it counts as ready.
   * @default - only the rollouts in its charts' manifests
   */
  readonly checks?: Check[];
  /**
   * It is not uninstalled while any of these holds its finalizer.
   * @default - none
   */
  readonly finalizes?: FinalizedKind[];
  /**
   * Kinds whose objects the drain must delete while it still runs.
   * @default - it adds nothing to the drain
   */
  readonly drains?: DrainRule[];
  /**
   * For a controller without finalizers: how long the drain lets it notice that the load balancers have gone.
   * @default 0
   */
  readonly settleSeconds?: number;
  /**
   * Names by which other controllers refer to it, such as `load-balancer`.
   * @default - none
   */
  readonly provides?: string[];
  /**
   * What another controller of the cluster must provide, and is ready first.
   * @default - none
   */
  readonly needs?: string[];
  /**
   * What is ready first, if the cluster has it.
   * @default - none
   */
  readonly after?: string[];
  /**
   * What no other controller of the cluster may provide.
   * @default - none
   */
  readonly conflicts?: string[];
}
