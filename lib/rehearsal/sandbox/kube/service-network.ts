import { once } from "node:events";
import { createServer } from "node:http";
import { connect, type Socket } from "node:net";
import { isOwnAddress, splice } from "../support/network";
import type { KubeApi } from "./api";

/**
 * The API server's way to Services. It dials them through this socket, so a webhook behind a Service reaches its
 * stand-in, and a cluster IP is never dialled for real.
 */
export class ServiceNetwork {
  /** The loopback port behind each Service, by `namespace/name`. */
  readonly routes = new Map<string, number>();
  private readonly server = createServer();

  constructor(
    private readonly socketPath: string,
    api: () => KubeApi,
    /** With this, webhooks that have a URL come through here too, and only the sandbox's own are reached. */
    private readonly onBlocked?: (target: string) => void,
  ) {
    this.server.on("connect", async ({ url = "" }, client: Socket) => {
      client.on("error", () => {});
      const behindService = async () => {
        const query = `/api/v1/services?fieldSelector=spec.clusterIP=${url.split(":")[0]}`;
        const [service] = await api()
          .list(query)
          .catch(() => []);
        if (!service) onBlocked?.(url);
        return service && this.routes.get(`${service.metadata.namespace}/${service.metadata.name}`);
      };
      const port = isOwnAddress(url) ? Number(url.split(":")[1]) : await behindService();
      if (!port) return void client.end("HTTP/1.1 503 no endpoints available\r\n\r\n");
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      splice(client, connect(port, "127.0.0.1"));
    });
  }

  /** For `--egress-selector-config-file`. */
  get config(): string {
    const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: this.socketPath } } };
    return JSON.stringify({
      apiVersion: "apiserver.k8s.io/v1beta1",
      kind: "EgressSelectorConfiguration",
      egressSelections: ["cluster", ...(this.onBlocked ? ["controlplane"] : [])].map((name) => ({ name, connection })),
    });
  }

  async start(): Promise<void> {
    await once(this.server.listen(this.socketPath), "listening");
  }

  stop(): void {
    this.server.close();
  }
}
