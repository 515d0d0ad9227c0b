import { type RequestHandler, Router } from "express";
import type { KeyPair } from "../support/authority";
import { listen, type Listener } from "../support/network";
import { createProxy, refuse as refuseTunnel } from "../support/proxy";
import { app, jsonBody, onError, serve } from "../support/server";

/** The provider asks this host who it is, and has no custom endpoint for it. */
export const USER_INFO_HOST = "openidconnect.googleapis.com";

/** Every operation is done by the time that it is answered. */
export const DONE = { name: "operation", status: "DONE" };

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

type Method = "get" | "post" | "put" | "patch" | "delete";
type Handler = (body: any, ...captures: string[]) => unknown;

/** One server for all of Google's APIs. */
export class Api {
  /** What was asked and is not modelled: a route, or a host. */
  readonly unknown: string[] = [];
  /** The hosts that the proxy leads to, each to a port on loopback. */
  readonly hosts = new Map<string, number>();
  /** Returns the status with which to refuse a request, before it has any effect. */
  intercept?: () => number | undefined;
  private readonly router = Router();
  private readonly listeners: Listener[] = [];

  /** `route` is a method, and a regular expression for the path in which `*` is one segment. */
  on(route: string, handler: Handler): void {
    const [method, path] = route.split(" ");
    const pattern = new RegExp(`^${path.replaceAll("*", "[^/:]+")}$`);
    this.router[method.toLowerCase() as Method](pattern, async ({ body = {}, params }, response) => {
      response.json((await handler(body, ...Object.values(params))) ?? {});
    });
  }

  /** The proxy leads only to `hosts`, so a provider that is given it can reach nothing beyond loopback. */
  async start(tls: KeyPair): Promise<{ url: string; proxyUrl: string }> {
    const intercept: RequestHandler = (_, __, next) => {
      const status = this.intercept?.();
      next(status && new ApiError(status, "Try again.", status === 429 ? "rateLimitExceeded" : "backendError"));
    };
    const notModelled: RequestHandler = (_, __, next) => next(new Error("not modelled"));
    const report = onError((error, { method, path }, response) => {
      if (!(error instanceof ApiError)) this.unknown.push(`${method} ${path}: ${error.message}`);
      // Never 5xx, which the provider would retry for minutes.
      const { code, reason } = error instanceof ApiError ? error : { code: 400, reason: "standIn" };
      const { message } = error;
      response.status(code).json({ error: { code, message, errors: [{ message, reason }] } });
    });
    // The provider takes the version off an endpoint before its client adds one, but only if that starts with https.
    const oneVersion: RequestHandler = (request, _, next) => {
      request.url = request.url.replace("/v1/v1/", "/v1/");
      next();
    };
    const listener = app(oneVersion, jsonBody, intercept, this.router, notModelled, report);
    // On macOS the provider cannot be made to trust an authority. It carries on if it is not told who it is.
    const [server, userInfo] = await Promise.all([serve(listener), serve(listener, { tls })]);
    this.hosts.set(USER_INFO_HOST, userInfo.port);
    const proxy = await listen(
      createProxy((target) => {
        const port = this.portOf(target);
        if (!port) this.unknown.push(`CONNECT ${target}`);
        return port ?? refuseTunnel(403, "Forbidden");
      }),
    );
    this.listeners.push(server, userInfo, proxy);
    return { url: server.url, proxyUrl: `http://127.0.0.1:${proxy.port}` };
  }

  portOf(target: string): number | undefined {
    return this.hosts.get(target.replace(/:443$/, ""));
  }

  async stop(): Promise<void> {
    await Promise.all(this.listeners.splice(0).map((listener) => listener.close()));
  }
}
