import { CheckInput } from "../protocol/input";

/** What `Check.nodes` takes. */
export interface NodesCheckOptions {
  /**
   * How many must be Ready.
   * @default 1
   */
  readonly minimum?: number;
  /**
   * Count only the nodes with all of these labels.
   * @default - every node counts
   */
  readonly labels?: Record<string, string>;
  /**
   * What to call these nodes in progress and errors.
   * @default "the cluster"
   */
  readonly group?: string;
}

/** The workload that `Check.rollout` waits for. */
export interface RolloutCheckOptions {
  /** Where the workload is. */
  readonly namespace: string;
  /** The workload's `metadata.name`. */
  readonly name: string;
  /**
   * Deployment, StatefulSet or DaemonSet.
   * @default "Deployment"
   */
  readonly kind?: string;
}

/** The object that a check waits for. */
export interface ObjectCheckOptions {
  /** Such as `cert-manager.io/v1`. */
  readonly apiVersion: string;
  /** Such as `ClusterIssuer`. */
  readonly kind: string;
  /** Its `metadata.name`. */
  readonly name: string;
  /**
   * Needed for a namespaced kind.
   * @default - the object has no namespace
   */
  readonly namespace?: string;
}

/** What `Check.condition` takes. */
export interface ConditionCheckOptions extends ObjectCheckOptions {
  /** The `type` of an entry in `status.conditions`. */
  readonly condition: string;
  /**
   * The `status` which that entry must have.
   * @default "True"
   */
  readonly status?: string;
}

/** What `Check.webhook` takes. */
export interface WebhookCheckOptions {
  /**
   * An object that the webhook intercepts. It is submitted as a dry run.
   * @default - one is derived from the webhook's rules
   */
  readonly dryRun?: Record<string, unknown>;
}

/** Something to wait for. A check never changes the cluster. */
export class Check {
  /** Enough nodes are Ready. */
  public static nodes(options: NodesCheckOptions = {}): Check {
    const { minimum = 1, labels = {}, group = "the cluster" } = options;
    return new Check({ type: "nodes", group, labels, minimum });
  }

  /** Every replica is up to date and available. */
  public static rollout({ kind = "Deployment", namespace, name }: RolloutCheckOptions): Check {
    return new Check({ type: "rollout", kind, namespace, name });
  }

  /** The CustomResourceDefinition, such as `certificates.cert-manager.io`, is established. */
  public static crd(name: string): Check {
    return new Check({ type: "crd", name });
  }

  /** The webhooks of the mutating or validating configuration of this name answer. */
  public static webhook(name: string, options: WebhookCheckOptions = {}): Check {
    return new Check({ type: "webhook", name, dryRun: options.dryRun });
  }

  /** The object reports a condition, such as `Ready`. */
  public static condition(options: ConditionCheckOptions): Check {
    return new Check({ ...options, type: "object", status: options.status ?? "True" });
  }

  /** The object is there, whatever its status. */
  public static exists(options: ObjectCheckOptions): Check {
    return new Check({ ...options, type: "object" });
  }

  /** @internal */
  public readonly _input: CheckInput;

  private constructor(input: CheckInput) {
    this._input = input;
  }
}
