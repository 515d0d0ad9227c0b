/**
 * An API server for Helm, on loopback, that passes reads on to the cluster and keeps all writes to itself. Helm renders
 * as in a deploy, with `lookup`, and writes its record before it changes any object. That record is the result.
 */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, IncomingMessage, Server } from "node:http";
import { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { memoize } from "es-toolkit/function";
import { insist } from "../cluster/calls";
import { ApiError } from "../errors";
import { KubeClient } from "../kube/client";
import { HelmSecret, StoredRelease, unpack } from "../kube/helm";
import { KubeObject } from "../kube/types";
import { CRDS } from "../probe/object";
import { captured } from "./capture";
import { emptyCluster } from "./empty-cluster";

export class Mirror {
  /** By the name that `capture` was given. */
  readonly records = new Map<string, StoredRelease>();
  /** What installs have tried to create from their charts' `crds/`. */
  readonly definitions: KubeObject[] = [];
  /** All that charts have looked up. */
  readonly lookedUp: unknown[] = [];
  /** Other users of this machine can reach the port, but do not know this. */
  private readonly prefix = `/${randomUUID()}`;
  private readonly answerTo = memoize((path: string) => this.read(path));
  private readonly server: Server;

  /** `history` has the one record that Helm is to find of a release, by `namespace/name`. */
  constructor(
    private readonly client: KubeClient | undefined,
    private readonly history: Map<string, HelmSecret>,
  ) {
    this.server = createServer((request, response) => {
      const send = (status: number, body: unknown): void =>
        void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
      this.answer(request).then(
        (body) => send(200, body),
        (error: Error) => {
          const { status: code = 502, reason = "", message } = error as ApiError;
          send(code, { apiVersion: "v1", kind: "Status", status: "Failure", code, reason, message });
        },
      );
    });
  }

  /** Returns its URL. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.prefix}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage): Promise<unknown> {
    const url = new URL(request.url!, "http://mirror");
    if (!url.pathname.startsWith(`${this.prefix}/`)) throw refusal(404, "NotFound");
    const path = url.pathname.slice(this.prefix.length);
    const [, namespace] = /^\/api\/v1\/namespaces\/([^/]+)\/secrets$/.exec(path) ?? [];
    if (request.method !== "GET") {
      const body = await buffer(request);
      if (namespace && body.includes("helm.sh/release.v1")) {
        this.keep(body, namespace);
        throw refusal(403, "Forbidden");
      }
      if (path === CRDS) this.definitions.push(JSON.parse(body.toString()));
      // Before its record, Helm creates only what is in `crds/`, and goes on if that exists.
      throw refusal(409, "AlreadyExists");
    }
    const selector = url.searchParams.get("labelSelector") ?? "";
    if (namespace && selector.includes("owner=helm")) {
      const record = this.history.get(`${namespace}/${/\bname=([^,]+)/.exec(selector)?.[1]}`);
      return { apiVersion: "v1", kind: "SecretList", items: record ? [record] : [] };
    }
    return (await this.answerTo(path)) ?? Promise.reject(refusal(404, "NotFound"));
  }

  private async read(path: string): Promise<unknown> {
    const { client } = this;
    const found = client ? await insist(() => client.get(path)) : emptyCluster(path);
    this.lookedUp.push(found);
    return found;
  }

  /** The Secret comes as JSON or as protocol buffers, in which the record stands as it is: gzip, in base64. */
  private keep(body: Buffer, namespace: string): void {
    const packed = /H4sI[\w+/=]{16,}/.exec(body.toString("latin1"))?.[0];
    const secret = body[0] === 0x7b ? JSON.parse(body.toString()) : { data: { release: btoa(packed ?? "") } };
    const stored = unpack(secret, { namespace, name: "" });
    const { name, manifest } = captured(stored.manifest);
    this.records.set(name, { ...stored, manifest });
  }
}

function refusal(status: number, reason: string): ApiError {
  return new ApiError("a diff changes nothing", status, reason, "");
}
