import type { KubeObject } from "../../lib/rehearsal/sandbox/kube/api";
import type { KubeCluster } from "../../lib/rehearsal/sandbox/kube/cluster";
import { reviews } from "../../lib/rehearsal/sandbox/kube/reviews";
import { app, onlyWhile, serve } from "../../lib/rehearsal/sandbox/support/server";
import { Worker, type WorkerOptions } from "../../lib/rehearsal/sandbox/controllers/worker";

interface WebhookOptions extends Omit<WorkerOptions, "finalizeMs"> {
  /** False keeps it silent until `open()`, although its pod may be ready. */
  readonly open?: boolean;
  /** Also answers behind this Service, for configurations that name one in place of a URL. */
  readonly service?: { readonly namespace: string; readonly name: string };
  /** Gets each admission request. A string denies it with that message. */
  readonly review?: (request: KubeObject) => string | void | Promise<string | void>;
}

/** An admission webhook that allows everything, once it answers at all. */
export class Webhook {
  static async start(cluster: KubeCluster, options: WebhookOptions = {}): Promise<Webhook> {
    const { service, review } = options;
    const webhook = new Webhook(cluster, new Worker(cluster, options), options.open ?? true);
    const names = ["127.0.0.1", ...(service ? [`${service.name}.${service.namespace}.svc`] : [])];
    const answer = reviews(async (request) => {
      webhook.requests.push(request);
      if (webhook.requests.length === 1) cluster.timeline.record("webhook answered", request);
      const message = await review?.(request);
      return { allowed: !message, status: message && { message } };
    });
    const gate = onlyWhile(() => webhook.answering || void webhook.refused++);
    const { url, port, close } = await serve(app(gate, answer), { tls: cluster.authority.serverCertificate(names) });
    cluster.onStop(close);
    if (service) cluster.network.routes.set(`${service.namespace}/${service.name}`, port);
    webhook.url = `${url}/`;
    return webhook;
  }

  url = "";
  /** In base64, as `clientConfig` takes it. */
  readonly caBundle: string;
  /** The admission requests that it answered. */
  readonly requests: KubeObject[] = [];
  /** How many calls came while it could not answer. */
  refused = 0;

  private constructor(
    private readonly cluster: KubeCluster,
    private readonly worker: Worker,
    private isOpen: boolean,
  ) {
    this.caBundle = Buffer.from(cluster.caCertificate).toString("base64");
  }

  get answering(): boolean {
    return this.isOpen && this.worker.working;
  }

  open(): void {
    this.isOpen = true;
    this.cluster.timeline.record("webhook opened");
  }

  close(): void {
    this.isOpen = false;
    this.cluster.timeline.record("webhook closed");
  }
}
