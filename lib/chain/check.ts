import { CheckInput } from "../program/input";

export interface NodesCheckOptions {
  /** @default 1 */
  readonly minimum?: number;
  /** @default - every node counts */
  readonly labels?: Record<string, string>;
  /**
   * What to call these nodes in progress and errors.
   * @default "the cluster"
   */
  readonly group?: string;
}

export interface RolloutCheckOptions {
  readonly namespace: string;
  readonly name: string;
  /**
   * Deployment, StatefulSet or DaemonSet.
   * @default "Deployment"
   */
  readonly kind?: string;
}

export interface ObjectCheckOptions {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** @default - the object has no namespace */
  readonly namespace?: string;
}

export interface ConditionCheckOptions extends ObjectCheckOptions {
  /** The `type` of an entry in `status.conditions`. */
  readonly condition: string;
  /** @default "True" */
  readonly status?: string;
}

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

  public static condition(options: ConditionCheckOptions): Check {
    return new Check({ ...options, type: "object", status: options.status ?? "True" });
  }

  public static exists(options: ObjectCheckOptions): Check {
    return new Check({ ...options, type: "object" });
  }

  /** @internal */
  public readonly _input: CheckInput;

  private constructor(input: CheckInput) {
    this._input = input;
  }
}
