import type { HcpInput } from "../../protocol/hcp-input";
import { StaticAuthenticator } from "../connection/authenticator";
import { checkAuthorities } from "../connection/certificates";
import { toPem } from "../connection/pem";
import { hostnameOf, proxyFromEnvironment } from "../connection/proxy";
import { normalizeHost, ownCa } from "../connection/resolve";
import { Transport } from "../connection/transport";
import { ApiError, Failure, Transient } from "../errors";
import { excerpt } from "../output";

export interface Resource {
  readonly id: string;
  readonly attributes: {
    readonly name?: string;
    readonly description?: string;
    readonly "last-used-at"?: string | null;
  };
  readonly relationships?: { readonly organization?: { readonly data?: { readonly id?: string } } };
}

interface Document<T> {
  readonly data: T;
  readonly meta?: { readonly pagination?: { readonly "next-page"?: number | null } };
}

/** Reads agent pools from HCP Terraform or Terraform Enterprise. It never writes. */
export class HcpApi {
  readonly host: string;
  private readonly transport: Transport;

  constructor(
    private readonly input: HcpInput,
    token: string,
  ) {
    this.host = normalizeHost(input.address);
    const url = new URL(this.host);
    if (url.protocol !== "https:")
      throw new Failure(`${this.host} would get the API token in the clear.`, "Use https://.");
    const ca = ownCa({ caCertificate: input.caCertificate });
    const connection = {
      host: this.host,
      ca: ca && toPem(checkAuthorities(ca)),
      insecure: false,
      serverName: hostnameOf(url),
      proxy: proxyFromEnvironment(url),
      authenticator: new StaticAuthenticator({ token: { read: () => token, source: "the API token" } }),
      headers: {},
    };
    this.transport = new Transport(connection, input.timeoutSeconds);
  }

  /** The API's `q` is a search, so the name is compared here. */
  async poolNamed(name: string): Promise<Resource | undefined> {
    const { organization } = this.input;
    const pools = await this.list(`/organizations/${encodeURIComponent(organization)}/agent-pools`, { q: name });
    if (!pools) {
      throw new Failure(
        `${this.host} has no organization "${organization}", or the API token may not see its agent pools.`,
        "Check `organization`, and use a token that may manage its agent pools.",
      );
    }
    return pools.find((pool) => pool.attributes.name === name);
  }

  async pool(id: string): Promise<Resource | undefined> {
    return (await this.get<Resource>(`/agent-pools/${encodeURIComponent(id)}`))?.data;
  }

  async tokensOf(poolId: string): Promise<Resource[]> {
    const tokens = await this.list(`/agent-pools/${encodeURIComponent(poolId)}/authentication-tokens`);
    if (tokens) return tokens;
    throw new Failure(
      `The API token may not list the tokens of ${poolId}.`,
      "Use a token that may manage agent pools.",
    );
  }

  private async list(path: string, query: Record<string, string> = {}): Promise<Resource[] | undefined> {
    const all: Resource[] = [];
    for (let page: number | null | undefined = 1; page;) {
      const search: URLSearchParams = new URLSearchParams({
        ...query,
        "page[number]": String(page),
        "page[size]": "100",
      });
      const document: Document<Resource[]> | undefined = await this.get<Resource[]>(`${path}?${search}`);
      if (!document) return undefined;
      all.push(...document.data);
      page = document.meta?.pagination?.["next-page"];
    }
    return all;
  }

  /** Undefined for a 404, which is also the answer to a token without access. */
  private async get<T>(path: string): Promise<Document<T> | undefined> {
    const request = { method: "GET", path: `/api/v2${path}`, headers: { accept: "application/vnd.api+json" } };
    const remedy = "Check the operator's `address` and `caCertificate`, and that this machine can reach that address.";
    const { status, body, headers } = await this.transport.send(request).catch((error: unknown) => {
      // The transport's own remedies are about Kubernetes.
      if (error instanceof Failure) throw new Failure(error.problem, remedy);
      throw error instanceof Transient ? new Transient(error.message, remedy) : error;
    });
    if (status === 404) return undefined;
    if (status === 401 || status === 403) {
      throw new Failure(
        `${this.host} rejected the API token in the Secret ${this.input.tokenSecret.name} (${status}).`,
        "Use an organization, team or user token that has not expired. An agent token does not work here.",
      );
    }
    const message = `${this.host} answered ${status}: ${excerpt(body, 120)}`;
    if (status >= 300) throw new ApiError(message, status, "", remedy, Number(headers["retry-after"]) || 0);
    try {
      const document = JSON.parse(body) as Document<T>;
      if (document.data) return document;
    } catch {
      // Reported below.
    }
    throw new Failure(`${this.host} is not the HCP Terraform API.`, remedy);
  }
}
