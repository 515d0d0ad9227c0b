import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { readBody } from "../support/network";
import { waitFor } from "../support/wait";

/** Any Kubernetes object. Tests read them freely. */
export type KubeObject = any;
type WatchListener = (type: "ADDED" | "MODIFIED" | "DELETED", object: KubeObject) => void;

export interface KubeApiOptions {
  readonly host: string;
  readonly ca: string;
  readonly token?: string;
  readonly certificate?: string;
  readonly key?: string;
}

export class KubeApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A small JSON client. Paths are the API's own, such as `/api/v1/namespaces/default/pods`. */
export class KubeApi {
  private readonly agent: Agent;
  private readonly watches = new Set<() => void>();

  constructor(private readonly options: KubeApiOptions) {
    this.agent = new Agent({ keepAlive: true, ca: options.ca, cert: options.certificate, key: options.key });
  }

  /** Throws a `KubeApiError` for any status but 2xx. */
  async request(method: string, path: string, body?: unknown, contentType?: string): Promise<any> {
    const response = await this.send(method, path, body, contentType);
    const text = await readBody(response);
    const status = response.statusCode!;
    if (status >= 300) throw new KubeApiError(status, `${method} ${path}: ${status} ${text}`);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(text) : text;
  }

  /** Undefined when there is no such object. */
  get(path: string): Promise<KubeObject> {
    return this.request("GET", path).catch(ignoreNotFound);
  }

  async list(path: string): Promise<KubeObject[]> {
    return (await this.request("GET", path)).items;
  }

  async create(object: KubeObject): Promise<KubeObject> {
    return this.request("POST", await this.collectionOf(object), object);
  }

  /** Creates or updates, by server-side apply. */
  async apply(object: KubeObject, fieldManager = "sandbox"): Promise<KubeObject> {
    const path = `${await this.pathOf(object)}?fieldManager=${fieldManager}&force=true`;
    return this.request("PATCH", path, object, "application/apply-patch+yaml");
  }

  /** A JSON merge patch. */
  patch(path: string, patch: unknown): Promise<KubeObject> {
    return this.request("PATCH", path, patch, "application/merge-patch+json");
  }

  /** Asks for deletion, and does not wait for finalizers. An object that is already gone is no error. */
  async delete(path: string, options: object = { propagationPolicy: "Background" }): Promise<void> {
    await this.request("DELETE", path, options).catch(ignoreNotFound);
  }

  /** Waits until the object, which is undefined while it does not exist, satisfies the condition. */
  async waitFor(path: string, condition: (object: KubeObject) => unknown = Boolean, timeoutMs?: number) {
    let object: KubeObject;
    await waitFor(`${path} to satisfy ${condition}`, async () => condition((object = await this.get(path))), timeoutMs);
    return object;
  }

  async pathOf(object: KubeObject): Promise<string> {
    return `${await this.collectionOf(object)}/${object.metadata.name}`;
  }

  /**
   * Reports a collection's objects, and then each change, until the returned function is called. The collection
   * need not exist yet, and may come and go with its CRD. While it is missing, it is asked for only if `mayBeBack`.
   */
  watch(path: string, listener: WatchListener, mayBeBack = () => true): () => void {
    let missing = false;
    const known = new Map<string, KubeObject>();
    let stream: IncomingMessage | undefined;
    const stop = () => {
      this.watches.delete(stop);
      stream?.destroy();
    };
    const emit: WatchListener = (type, object) => {
      if (type === "DELETED") known.delete(object.metadata.uid);
      else known.set(object.metadata.uid, object);
      listener(type, object);
    };
    const follow = async () => {
      if (missing && !mayBeBack()) return;
      const list = await this.get(path);
      missing = !list;
      const items: KubeObject[] = list?.items ?? [];
      const present = new Set(items.map((item) => item.metadata.uid));
      for (const [uid, object] of known) if (!present.has(uid)) emit("DELETED", object);
      for (const item of items) {
        const object = { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, ""), ...item };
        emit(known.has(item.metadata.uid) ? "MODIFIED" : "ADDED", object);
      }
      if (!list || !this.watches.has(stop)) return;
      const query = `watch=true&resourceVersion=${list.metadata.resourceVersion}`;
      stream = await this.send("GET", `${path}${path.includes("?") ? "&" : "?"}${query}`);
      if (!this.watches.has(stop)) return void stream.destroy();
      for await (const line of createInterface({ input: stream })) {
        const { type, object } = JSON.parse(line);
        if (object?.metadata?.uid) emit(type, object);
      }
    };
    this.watches.add(stop);
    void (async () => {
      while (this.watches.has(stop)) {
        // A broken connection has a code and a refusal has a status. Anything else is a fault in the listener.
        await follow().catch((error) => (error.code || error.status ? undefined : Promise.reject(error)));
        await sleep(500, undefined, { ref: false });
      }
    })();
    return stop;
  }

  close(): void {
    for (const stop of this.watches) stop();
    this.agent.destroy();
  }

  private async collectionOf({ apiVersion, kind, metadata }: KubeObject): Promise<string> {
    const base = apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    // Discovery lags a moment behind a new CRD.
    const find = async () => (await this.get(base))?.resources.find((r: any) => r.kind === kind && !/\//.test(r.name));
    const { name, namespaced } = await waitFor<any>(`the API to serve ${apiVersion} ${kind}`, find, 60_000);
    return namespaced ? `${base}/namespaces/${metadata.namespace ?? "default"}/${name}` : `${base}/${name}`;
  }

  private send(method: string, path: string, body?: unknown, type = "application/json"): Promise<IncomingMessage> {
    const { host, token } = this.options;
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      "user-agent": "sandbox",
      ...(token && { authorization: `Bearer ${token}` }),
      ...(payload && { "content-type": type, "content-length": Buffer.byteLength(payload) }),
    };
    return new Promise((resolve, reject) => {
      request(host + path, { method, headers, agent: this.agent }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }
}

function ignoreNotFound(error: KubeApiError): undefined {
  if (error.status !== 404) throw error;
  return undefined;
}
