import { createServer, type Server } from "node:https";
import type { KubeCluster } from "../../kube/cluster";
import { Cache } from "../../kube/reconciler";
import { listen } from "../../support/network";
import { answer } from "./answers";
import { type Identity, identityIn } from "./certificates";
import { runningPods } from "./pods";

export interface ServiceReference {
  readonly namespace: string;
  readonly name: string;
}

/** The server behind one Service. It answers only while a pod that the Service selects runs. */
export class Backend {
  static async start(cluster: KubeCluster, service: ServiceReference): Promise<Backend> {
    const backend = new Backend(cluster, service);
    const { port, close } = await listen(backend.server);
    cluster.onStop(close);
    cluster.network.routes.set(`${service.namespace}/${service.name}`, port);
    return backend;
  }

  identity!: Identity;
  private readonly server: Server;

  private constructor(
    private readonly cluster: KubeCluster,
    private readonly service: ServiceReference,
  ) {
    this.server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      if (this.running) answer(request, response);
      else request.socket.destroy();
    });
    const host = `${service.name}.${service.namespace}.svc`;
    const caBundle = Buffer.from(cluster.caCertificate).toString("base64");
    // A common name holds 64 characters, which the host may exceed.
    const own = { ...cluster.authority.serverCertificate(["operator", host]), caBundle };
    const secrets = Cache.of(cluster, "/api/v1/secrets");
    const load = (): void => {
      const nearby = secrets.all().filter(({ metadata }) => metadata.namespace === service.namespace);
      const identity = identityIn(nearby, host) ?? own;
      if (identity.certificate === this.identity?.certificate) return;
      this.identity = identity;
      this.server.setSecureContext({ cert: identity.certificate, key: identity.key });
    };
    secrets.listeners.add(load);
    load();
  }

  get running(): boolean {
    const { namespace, name } = this.service;
    const service = Cache.of(this.cluster, "/api/v1/services").get(`${namespace}/${name}`);
    return runningPods(this.cluster, namespace, service?.spec.selector).length > 0;
  }
}
