import { randomBytes } from "node:crypto";
import { createServer } from "node:https";
import { Authority } from "../support/authority";
import { type Listener, listen, sendJson } from "../support/network";
import type { Timeline } from "../support/timeline";

export interface Pool {
  readonly id: string;
  readonly organization: string;
  name: string;
  /** Descriptions by ID. */
  readonly tokens: Map<string, string>;
  /** While a workspace uses it, it cannot be deleted. */
  inUse?: boolean;
}

const newId = (prefix: string) => `${prefix}-${randomBytes(8).toString("hex")}`;

/** HCP Terraform's agent pools. The stand-in operator calls its methods; the program reads it over HTTPS. */
export class HcpApi {
  static async start(timeline: Timeline): Promise<HcpApi> {
    const api = new HcpApi(timeline);
    const { certificate, key } = api.authority.serverCertificate();
    const server = createServer({ cert: certificate, key }, (request, response) => {
      const [status, body] = api.answer(new URL(request.url!, api.address), request.headers.authorization);
      sendJson(response, request.method === "GET" ? status : 405, body);
    });
    api.listener = await listen(server);
    return api;
  }

  readonly authority = new Authority("hcp");
  readonly token = `${randomBytes(7).toString("hex")}.atlasv1.${randomBytes(20).toString("hex")}`;
  /** A rehearsal cannot know the user's token. */
  acceptsAnyToken = false;
  readonly organizations = new Set(["acme", "other"]);
  readonly pools = new Map<string, Pool>();
  /** How many of the next requests get a 429. */
  throttled = 0;
  private listener!: Listener;

  private constructor(private readonly timeline: Timeline) {}

  get address(): string {
    return `https://127.0.0.1:${this.listener.port}`;
  }

  accepts(token?: string): boolean {
    return token === this.token || (this.acceptsAnyToken && !!token);
  }

  named(name: string, organization = "acme"): Pool | undefined {
    return [...this.pools.values()].find((pool) => pool.name === name && pool.organization === organization);
  }

  createPool(name: string, organization = "acme"): Pool {
    if (this.named(name, organization)) throw new Error("Name is already taken within the organization");
    const pool = { id: newId("apool"), organization, name, tokens: new Map() };
    this.pools.set(pool.id, pool);
    this.timeline.record(`hcp pool created ${name}`);
    return pool;
  }

  deletePool(pool: Pool): void {
    if (pool.inUse) throw new Error("The agent pool is still in use by workspaces");
    this.pools.delete(pool.id);
    this.timeline.record(`hcp pool deleted ${pool.name}`);
  }

  createToken(pool: Pool, description: string): string {
    const id = newId("at");
    pool.tokens.set(id, description);
    this.timeline.record(`hcp token created ${pool.name}/${description}`);
    return id;
  }

  deleteToken(pool: Pool, id: string): void {
    this.timeline.record(`hcp token deleted ${pool.name}/${pool.tokens.get(id)}`);
    pool.tokens.delete(id);
  }

  stop(): Promise<void> {
    return this.listener.close();
  }

  private answer({ pathname, searchParams }: URL, authorization?: string): [number, unknown] {
    const error = (status: number): [number, unknown] => [status, { errors: [{ status: String(status) }] }];
    if (this.throttled > 0 && this.throttled--) return error(429);
    if (!this.accepts(authorization?.replace(/^Bearer /, ""))) return error(401);
    const page = (all: unknown[]): [number, unknown] => {
      const size = Math.min(Number(searchParams.get("page[size]") ?? 20), 100);
      const number = Number(searchParams.get("page[number]") ?? 1);
      const pagination = { "next-page": number * size < all.length ? number + 1 : null };
      return [200, { data: all.slice((number - 1) * size, number * size), meta: { pagination } }];
    };
    const resource = ({ id, name, organization }: Pool) => ({
      id,
      attributes: { name },
      relationships: { organization: { data: { id: organization } } },
    });

    const [, kind, name, rest] = /^\/api\/v2\/([^/]+)\/([^/]+)\/?(.*)$/.exec(pathname) ?? [];
    if (kind === "organizations" && rest === "agent-pools" && this.organizations.has(name)) {
      const search = (searchParams.get("q") ?? "").toLowerCase();
      const own = [...this.pools.values()].filter((pool) => pool.organization === name);
      return page(own.filter((pool) => pool.name.toLowerCase().includes(search)).map(resource));
    }
    const pool = kind === "agent-pools" ? this.pools.get(name) : undefined;
    if (!pool) return error(404);
    if (rest === "") return [200, { data: resource(pool) }];
    return page([...pool.tokens].map(([id, description]) => ({ id, attributes: { description } })));
  }
}
