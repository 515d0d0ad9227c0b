import { createServer as createProxy, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer } from "node:https";
import { connect, type Socket } from "node:net";
import type { KeyPair } from "../support/authority";
import { listen, type Listener, readBody, sendJson, splice } from "../support/network";

/** The provider asks this host who it is, and has no custom endpoint for it. */
export const USER_INFO_HOST = "openidconnect.googleapis.com";

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly reason = "invalid",
  ) {
    super(message);
  }
}

export function refuse(message: string, reason?: string): never {
  throw new ApiError(400, message, reason);
}

export function notFound(what: string): never {
  throw new ApiError(404, `The resource '${what}' was not found`, "notFound");
}

export function alreadyExists(what: string): never {
  throw new ApiError(409, `The resource '${what}' already exists`, "alreadyExists");
}

/** From `projects/` on, whether the provider sent a URL or a relative link. */
export function relative(link = ""): string {
  return link.slice(Math.max(link.indexOf("projects/"), 0));
}

type Handler = (body: any, ...captures: string[]) => unknown;

/** One HTTPS server for all of Google's APIs. */
export class Api {
  /** What was asked and is not modelled: a route, or a host. */
  readonly unknown: string[] = [];
  /** The hosts that the proxy leads to, each to a port on loopback. */
  readonly hosts = new Map<string, number>();
  /** Returns the status with which to refuse a request, before it has any effect. */
  intercept?: () => number | undefined;
  private readonly routes: { pattern: RegExp; handler: Handler }[] = [];
  private readonly listeners: Listener[] = [];

  /** `route` is a regular expression for the method and path, in which `*` is one segment. */
  on(route: string, handler: Handler): void {
    this.routes.push({ pattern: new RegExp(`^${route.replaceAll("*", "[^/:]+")}$`), handler });
  }

  /** The proxy leads only to `hosts`, so a provider that is given it can reach nothing beyond loopback. */
  async start({ certificate: cert, key }: KeyPair): Promise<{ url: string; proxyUrl: string }> {
    const server = await listen(createServer({ cert, key }, (request, response) => this.serve(request, response)));
    this.hosts.set(USER_INFO_HOST, server.port);
    const tunnel = (request: IncomingMessage, socket: Socket) => {
      socket.on("error", () => socket.destroy());
      const host = request.url!.replace(/:443$/, "");
      const port = this.hosts.get(host);
      if (!port) {
        this.unknown.push(`CONNECT ${request.url}`);
        return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
      }
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      splice(socket, connect(port, "127.0.0.1"));
    };
    const proxy = await listen(createProxy((_, response) => response.writeHead(403).end()).on("connect", tunnel));
    this.listeners.push(server, proxy);
    return { url: `https://127.0.0.1:${server.port}`, proxyUrl: `http://127.0.0.1:${proxy.port}` };
  }

  async stop(): Promise<void> {
    await Promise.all(this.listeners.splice(0).map((listener) => listener.close()));
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const line = `${request.method} ${decodeURIComponent(request.url!.split("?")[0])}`;
    try {
      const body = JSON.parse((await readBody(request)) || "{}");
      const status = this.intercept?.();
      if (status) throw new ApiError(status, "Try again.", status === 429 ? "rateLimitExceeded" : "backendError");
      const route = this.routes.find(({ pattern }) => pattern.test(line));
      if (!route) throw new Error("not modelled");
      sendJson(response, 200, (await route.handler(body, ...route.pattern.exec(line)!.slice(1))) ?? {});
    } catch (error: any) {
      if (!(error instanceof ApiError)) this.unknown.push(`${line}: ${error.message}`);
      // Never 5xx, which the provider would retry for minutes.
      const { code, reason } = error instanceof ApiError ? error : { code: 400, reason: "standIn" };
      const { message } = error;
      sendJson(response, code, { error: { code, message, errors: [{ message, reason }] } });
    }
  }
}
