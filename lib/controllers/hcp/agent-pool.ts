import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { bool } from "../../terraform/text";
import { checkBounds, checkInteger, checkPattern, fail, requireKnown } from "../../util/errors";
import { podSpecFor } from "../support/images";
import { HcpObjectOptions, installObject, objectNameOf } from "./object";

/** The operator's default has no tag, so it moves by itself, and AKS Automatic refuses it. */
const AGENT_IMAGE = "docker.io/hashicorp/tfc-agent:1.30.1";

export interface AdoptionOptions {
  /**
   * The operator deletes every token of the pool that it did not issue, which cuts off the agents that use them.
   * @default false - the deploy fails if there are any, and lists them
   */
  readonly deleteOtherTokens?: boolean;
}

/** Which existing pool an AgentPool takes over. */
export class AgentPoolAdoption {
  /** The pool that has exactly the AgentPool's `name`. */
  public static byName(options: AdoptionOptions = {}): AgentPoolAdoption {
    return new AgentPoolAdoption(undefined, options.deleteOtherTokens);
  }

  /** The pool must have the AgentPool's `name` when it is adopted. A later change of `name` renames it. */
  public static byId(id: string, options: AdoptionOptions = {}): AgentPoolAdoption {
    return new AgentPoolAdoption(id ?? "", options.deleteOtherTokens);
  }

  private constructor(
    /** Undefined when the pool is found by its name. */
    public readonly poolId: string | undefined,
    /** Whether the tokens that the pool already has may go. */
    public readonly deleteOtherTokens: boolean = false,
  ) {}
}

/** The Deployment that runs a pool's agents. */
export interface AgentDeployment {
  /**
   * The number of agents. Leave it out with `autoscaling`.
   * @default - 1, or as `autoscaling` decides
   */
  readonly replicas?: number;
  /**
   * A Kubernetes PodSpec.
   * @default - on Linux, one container of the `hashicorp/tfc-agent` that the library pins, from the cluster's `images`
   */
  readonly podSpec?: Record<string, unknown>;
  /**
   * For the agents' pods.
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * For the agents' pods.
   * @default - none
   */
  readonly annotations?: Record<string, string>;
}

/** Scales the agents with the runs that wait for the pool. */
export interface AgentAutoscaling {
  /** The fewest agents. It may be 0. */
  readonly minReplicas: number;
  /** The most agents. */
  readonly maxReplicas: number;
  /**
   * How long after the last scaling it may add agents.
   * @default - the operator's 300
   */
  readonly scaleUpCooldownSeconds?: number;
  /**
   * How long after the last scaling it may remove agents.
   * @default - the operator's 300
   */
  readonly scaleDownCooldownSeconds?: number;
}

export interface AgentPoolProps extends HcpObjectOptions {
  /** The pool's name in the organization. */
  readonly name: string;
  /**
   * Take over a pool that exists.
   * @default - the pool is created
   */
  readonly adopt?: AgentPoolAdoption;
  /**
   * Keep the pool and its tokens on destroy. An adopted pool is always kept.
   * @default false
   */
  readonly retain?: boolean;
  /**
   * Run agents in the cluster. `{}` runs one.
   * @default - no agents, unless there is `autoscaling`
   */
  readonly deployment?: AgentDeployment;
  /**
   * Let the operator set the number of agents.
   * @default - a fixed number of agents
   */
  readonly autoscaling?: AgentAutoscaling;
}

/** An agent pool, new or adopted, with its tokens and agents. It is in the `config` stage. */
export class AgentPool extends Construct {
  /** The release that holds the object. */
  public readonly resource: Release;
  /** The Secret in which the operator keeps the agent tokens. */
  public readonly agentTokenSecretName: string;

  public constructor(scope: Construct, id: string, props: AgentPoolProps) {
    super(scope, id);
    const { name, adopt, autoscaling, deployment = autoscaling && {} } = props;
    this.validate(props);
    const adopted = adopt && { poolId: adopt.poolId, deleteOtherTokens: bool(adopt.deleteOtherTokens) };
    const deletesPool = !adopt && !props.retain;
    const { operator, namespace = operator.namespace } = props;
    const release = namespace === operator.namespace ? operator.resource.nameInput : undefined;
    const usual = podSpecFor(operator.cluster, "tfc-agent", AGENT_IMAGE, release);
    const { podSpec = usual, ...rest } = deployment ?? ({} as AgentDeployment);
    const { scaleUpCooldownSeconds: up, scaleDownCooldownSeconds: down, ...bounds } = autoscaling ?? {};

    this.agentTokenSecretName = `${objectNameOf(this, props)}-agent-pool`;
    this.resource = installObject(this, props, {
      kind: "AgentPool",
      pool: { mode: adopt ? "adopt" : "create", poolName: name, deletesPool, ...adopted },
      spec: {
        name,
        deletionPolicy: deletesPool ? "destroy" : "retain",
        agentDeployment: deployment && { ...rest, spec: podSpec },
        autoscaling: autoscaling && {
          ...bounds,
          cooldownPeriod: (up ?? down) === undefined ? undefined : { scaleUpSeconds: up, scaleDownSeconds: down },
        },
      },
    });
  }

  private validate({ name, adopt, retain, deployment, autoscaling }: AgentPoolProps): void {
    checkPattern(this, "name", name ?? "", /\S/, "the pool's name");
    requireKnown(this, "retain", retain);
    if (adopt && retain === false) {
      fail(this, "retain is false, but an adopted pool is never deleted.", "Leave retain out.");
    }
    checkInteger(this, "deployment.replicas", deployment?.replicas, 0);
    if (!autoscaling) return;
    const { minReplicas, maxReplicas } = autoscaling;
    for (const [prop, value] of Object.entries(autoscaling))
      checkInteger(this, `autoscaling.${prop}`, value as number, 0);
    checkBounds(this, { minReplicas, maxReplicas });
    if (deployment?.replicas !== undefined) {
      fail(this, "deployment.replicas would fight autoscaling.", "Set only one of them.");
    }
  }
}
