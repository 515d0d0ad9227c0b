import { AwsError } from "./aws/account";
import type { EksStandIn } from "./aws/eks/cluster";
import type { AwsInterceptor } from "./aws/front";
import type { KubeObject } from "./kube/api";
import type { DoorRequest } from "./kube/door";
import { seededRandom } from "./support/random";
import type { Timeline } from "./support/timeline";

export type Phase = "deploy" | "destroy";

/** All that a seed decides. Which request meets a fault also depends on timing. */
export function drawFaults(seed: number) {
  const random = seededRandom(`soak/${seed}`);
  const between = (low: number, high: number) => Math.round(low + random() * (high - low));
  const sometimes = <T>(value: T) => (random() < 0.5 ? value : undefined);
  return {
    seed,
    apiDelayMs: between(0, 15_000),
    accessDelayMs: between(0, 20_000),
    nodeDelayMs: between(0, 15_000),
    podDelayMs: between(0, 3_000),
    webhookDelayMs: between(0, 10_000),
    finalizeMs: between(500, 10_000),
    tokenLifetimeMs: between(30_000, 90_000),
    leakedInterfaces: sometimes(1) ?? 0,
    parallelism: [1, 3, 10, 30][Math.floor(random() * 4)],
    /** The share of Kubernetes requests that gets 429. The program's also get 5xx, and are dropped, as often. */
    kubeRate: between(1, 5) / 100,
    /** The share of the cloud's requests that is throttled, answered with 503 or, on AWS, dropped. */
    awsRate: between(0, 3) / 100,
    /** Whether the kubernetes and helm providers, which retry neither, get 5xx and dropped connections. */
    providerErrors: sometimes(true) ?? false,
    /** Ctrl-C comes when this share of the resources has been started on. */
    interrupt: { deploy: sometimes(between(5, 95) / 100), destroy: sometimes(between(5, 95) / 100) },
  };
}

export type Faults = ReturnType<typeof drawFaults>;

const PROVIDER_ERROR_RATE = 0.005;
/** For each phase, so that running the command again can end the matter. */
const PROVIDER_ERROR_LIMIT = 2;

/** Deals a seed's faults to the stand-ins, and records each as `fault <victim> <kind>`. */
export class Injector {
  private readonly random: () => number;
  private providerErrors = 0;

  constructor(
    private readonly faults: Faults,
    private readonly timeline: Timeline,
  ) {
    this.random = seededRandom(`soak/${faults.seed}/requests`);
  }

  startPhase(): void {
    this.providerErrors = this.faults.providerErrors ? PROVIDER_ERROR_LIMIT : 0;
  }

  readonly aws: AwsInterceptor = ({ service, action }) => {
    if (this.random() >= this.faults.awsRate) return undefined;
    const throttled = new AwsError(service === "ec2" ? "RequestLimitExceeded" : "ThrottlingException", "Rate exceeded");
    const fault = this.pick([throttled, new AwsError("ServiceUnavailable", "Try again", 503), "drop" as const]);
    this.timeline.record(`fault aws ${fault === "drop" ? fault : fault.code}`, action);
    return fault;
  };

  attach({ kube, kubelet }: Pick<EksStandIn, "kube" | "kubelet">): void {
    kube.door.intercept = (request) => {
      const victim = request.userAgent === "kube-lifecycle" ? "program" : "provider";
      const fault = this.kubeFault(victim);
      if (fault) this.timeline.record(`fault ${victim} ${fault}`, describe(request));
      return fault;
    };
    const firstSeen = new Map<string, number>();
    kubelet.hold(({ metadata: { uid } }: KubeObject) => {
      if (!firstSeen.has(uid)) firstSeen.set(uid, Date.now());
      return Date.now() - firstSeen.get(uid)! < this.faults.podDelayMs;
    });
  }

  private kubeFault(victim: "program" | "provider"): number | "drop" | undefined {
    const { kubeRate } = this.faults;
    const draw = this.random() - kubeRate;
    if (draw < 0) return 429;
    const strikes =
      victim === "program" ? draw < 2 * kubeRate : draw < PROVIDER_ERROR_RATE && this.providerErrors-- > 0;
    if (!strikes) return undefined;
    return this.random() < 0.5 ? "drop" : this.pick([500, 502, 503, 504]);
  }

  private pick<T>(choices: T[]): T {
    return choices[Math.floor(this.random() * choices.length)];
  }
}

function describe({ method, path }: DoorRequest): string {
  return `${method} ${path}`;
}

export function refusals({ seed, awsRate: rate }: Faults, timeline: Timeline): () => number | undefined {
  const random = seededRandom(`soak/${seed}/cloud`);
  return () => {
    if (random() >= rate) return undefined;
    const status = random() < 0.5 ? 429 : 503;
    timeline.record(`fault cloud ${status}`);
    return status;
  };
}
