import type { KubeObject } from "../kube/api";
import type { KubeCluster } from "../kube/cluster";
import { FinalizerController, type FinalizerOptions } from "./finalizer";
import { type CloudVolume, VolumeProvisioner } from "./volumes";
import { Worker, type WorkerOptions } from "./worker";

type Balanced = "services" | "ingresses" | "gateways";

export interface CloudControllerOptions extends WorkerOptions {
  /** All four by default. */
  readonly owns?: (Balanced | "volumes")[];
  /** In place of the default finalizer of each kind. */
  readonly finalizers?: Partial<Record<Balanced, string>>;
  /** Leaves other Services, Ingresses and Gateways to another controller. */
  readonly accepts?: (object: KubeObject) => boolean;
  /** Serves only storage classes of this CSI driver. All by default. */
  readonly driver?: string;
}

const hostname = (object: KubeObject) => `lb-${object.metadata.uid.slice(0, 8)}.sandbox.invalid`;
const status = (object: KubeObject) => ({ loadBalancer: { ingress: [{ hostname: hostname(object) }] } });

const KINDS: Record<Balanced, FinalizerOptions> = {
  services: {
    path: "/api/v1/services",
    finalizer: "service.kubernetes.io/load-balancer-cleanup",
    accepts: (service) => service.spec.type === "LoadBalancer",
    status,
  },
  ingresses: { path: "/apis/networking.k8s.io/v1/ingresses", finalizer: "sandbox.example.com/ingress", status },
  gateways: {
    path: "/apis/gateway.networking.k8s.io/v1/gateways",
    finalizer: "sandbox.example.com/gateway",
    status: (gateway) => ({ addresses: [{ type: "Hostname", value: hostname(gateway) }] }),
  },
};

/** Owns stand-in load balancers and volumes. They outlive the cluster unless it gets to finalize them. */
export class CloudController {
  static async start(cluster: KubeCluster, options: CloudControllerOptions = {}): Promise<CloudController> {
    return new CloudController(cluster, options);
  }

  private readonly worker: Worker;
  private readonly balancers: FinalizerController[] = [];
  private provisioner?: VolumeProvisioner;

  private constructor(cluster: KubeCluster, options: CloudControllerOptions) {
    this.worker = new Worker(cluster, options);
    for (const kind of options.owns ?? (["services", "ingresses", "gateways", "volumes"] as const)) {
      if (kind === "volumes") {
        this.provisioner = new VolumeProvisioner(cluster, this.worker, options.driver);
        continue;
      }
      const finalizer = options.finalizers?.[kind] ?? KINDS[kind].finalizer;
      const accepts = (object: KubeObject) => [KINDS[kind], options].every((rule) => rule.accepts?.(object) ?? true);
      this.balancers.push(new FinalizerController(cluster, { ...KINDS[kind], finalizer, accepts }, this.worker));
    }
  }

  get working(): boolean {
    return this.worker.working;
  }

  /** Each as `Service namespace/name`, `Ingress …` or `Gateway …`. */
  get loadBalancers(): string[] {
    return this.balancers.flatMap((controller) => controller.orphans()).sort();
  }

  get volumes(): CloudVolume[] {
    return [...(this.provisioner?.volumes.values() ?? [])];
  }

  /** What would be left if the cluster went now: load balancers, and `Volume namespace/claim` unless retained. */
  orphans(): string[] {
    const volumes = this.volumes.filter(({ reclaimPolicy }) => reclaimPolicy === "Delete");
    return [...this.loadBalancers, ...volumes.map(({ claim }) => `Volume ${claim}`).sort()];
  }

  /** Keeps it from finalizing, all objects or some. Returns the release. */
  hold(applies?: (object: KubeObject) => boolean): () => void {
    return this.worker.hold(applies);
  }
}
