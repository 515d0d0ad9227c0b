import type { AwsInput } from "../../protocol/eks-input";
import { readText } from "../connection/files";
import { proxyFromEnvironment } from "../connection/proxy";
import { createAgent, systemAuthorities } from "../connection/transport";
import { codeOf, Failure, Transient } from "../errors";
import { conceal, excerpt } from "../output";
import type { Waiter } from "../wait";
import { type ClientSettings, type Credentials, type CredentialSource, credentialSource, settingsOf } from "./identity";
import { loadSdk, type Sdk } from "./load-sdk";

/** AWS answered, and said no. */
export class AwsRefusal extends Failure {
  constructor(
    readonly code: string,
    message: string,
    remedy: string,
  ) {
    super(message, remedy);
  }

  /** In any service's words. */
  get notFound(): boolean {
    const vague = this.code === "ClientException" && this.problem.includes("No cluster found for name");
    return vague || /NoSuchEntity|NotFound|NonExistent|DoesNotExist/.test(this.code);
  }

  get denied(): boolean {
    return /^(UnauthorizedOperation|AccessDenied)/.test(this.code);
  }
}

/** For a `catch` that takes this answer for no result. */
export function ignoreNotFound(error: unknown): undefined {
  if (!(error instanceof AwsRefusal && error.notFound)) throw error;
}

export type Operation = keyof Sdk["OPERATIONS"];
type Service = keyof Sdk["CLIENTS"];
type Page = Record<string, unknown>;
type Handler = InstanceType<Sdk["NodeHttpHandler"]>;

interface Client {
  send(command: unknown): Promise<Page>;
}

const PASSING = /Throttl|RequestLimit|Unavailable|Internal|ServerException|IDPCommunication/;
const NETWORK = /^(ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|ENOTFOUND|EAI_AGAIN|TimeoutError|AbortError)/;
const SIGN_IN = "Run this with the credentials of the AWS provider.";
/** Of the provider's settings, the SDK takes these from the environment alone. */
const FOR_THE_SDK = /^AWS_(ENDPOINT_URL_|USE_|EC2_METADATA_|CONFIG_FILE|SHARED_CREDENTIALS_FILE)/;

/** Calls AWS as the provider's identity, for however long. */
export class Aws {
  static async signIn(input: AwsInput): Promise<Aws> {
    const sdk = loadSdk();
    const settings = settingsOf(input);
    for (const [name, value] of Object.entries(settings)) if (FOR_THE_SDK.test(name)) process.env[name] = value;
    const requestHandler = routed(sdk, { ...process.env, ...settings });
    const client = { region: input.region, profile: input.profile || undefined, requestHandler };
    const aws = new Aws(sdk, client, await credentialSource(sdk, input, settings, client));
    await aws.credentials();
    return aws;
  }

  private readonly clients = new Map<Service, Client>();

  private constructor(
    readonly sdk: Sdk,
    private readonly settings: ClientSettings,
    private readonly source: CredentialSource,
  ) {}

  /** A refusal to sign in is no `AwsRefusal`, which callers take for an answer about what they asked. */
  async credentials(): Promise<Credentials> {
    const credentials = await this.source().catch((cause: unknown) => {
      const error = explain("Signing in to AWS", cause);
      throw error instanceof AwsRefusal ? new Failure(error.problem, error.remedy) : error;
    });
    for (const secret of [credentials.secretAccessKey, credentials.sessionToken]) conceal(secret ?? "");
    return credentials;
  }

  /** `parameters` are the API's own. The pages of a list are joined. */
  async call<T>(operation: Operation, parameters: object): Promise<T> {
    const client = this.clientOf(operation.split(":")[0] as Service);
    const Command = this.sdk.OPERATIONS[operation] as new (parameters: object) => unknown;
    const all: Page = {};
    for (let next: object | undefined = {}; next;) {
      await this.credentials();
      const page: Page = await client.send(new Command({ ...parameters, ...next })).catch((error: unknown) => {
        throw explain(operation, error);
      });
      for (const [key, value] of Object.entries(page))
        all[key] = Array.isArray(value) ? [...((all[key] as unknown[]) ?? []), ...value] : value;
      next = nextPage(page);
    }
    return all as T;
  }

  private clientOf(service: Service): Client {
    if (!this.clients.has(service)) {
      // A queue's URL must not win over the provider's endpoint.
      const config = { ...this.settings, credentials: this.source, useQueueUrlAsEndpoint: false };
      this.clients.set(service, new this.sdk.CLIENTS[service](config) as unknown as Client);
    }
    return this.clients.get(service)!;
  }
}

export type Caller = Pick<Aws, "call">;

/** Repeats each call through transient errors, for as long as the waiter has time. */
export function retrying(aws: Aws, waiter: Waiter): Caller {
  return { call: (...call) => waiter.retry("AWS", () => aws.call(...call)) };
}

/** Signs in, and then calls, in that way. */
export async function patiently(input: AwsInput, waiter: Waiter): Promise<Caller> {
  return retrying(await waiter.retry("AWS", () => Aws.signIn(input)), waiter);
}

/** The parameters of an EC2 list that keep it to one VPC. */
export function inVpc(vpcId: string): object {
  return { Filters: [{ Name: "vpc-id", Values: [vpcId] }] };
}

function nextPage({ NextToken, nextToken, NextMarker, Marker = NextMarker }: Page): object | undefined {
  return NextToken ? { NextToken } : nextToken ? { nextToken } : Marker ? { Marker } : undefined;
}

/** By itself the SDK uses no proxy, and trusts neither the system's authorities nor `AWS_CA_BUNDLE`. */
function routed(sdk: Sdk, env: NodeJS.ProcessEnv): Pick<Handler, "handle"> {
  const handlers = new Map<string, Promise<Handler>>();
  const create = async (host: string): Promise<Handler> => {
    const agent = await createAgent({ host, proxy: proxyFromEnvironment(new URL(host), env) });
    const ca = env.AWS_CA_BUNDLE ? readText(env.AWS_CA_BUNDLE, "CA bundle") : systemAuthorities();
    Object.assign((agent as unknown as { options: object }).options, { ca });
    const limits = { connectionTimeout: 10_000, socketTimeout: 60_000 };
    return new sdk.NodeHttpHandler({ ...limits, httpAgent: agent, httpsAgent: agent as never });
  };
  return {
    async handle(request, options) {
      const host = `${request.protocol}//${request.hostname}${request.port ? `:${request.port}` : ""}`;
      if (!handlers.has(host)) handlers.set(host, create(host));
      return (await handlers.get(host)!).handle(request, options);
    },
  };
}

function explain(what: string, cause: unknown): Error {
  if (cause instanceof Failure) return cause;
  const { name, message, $metadata } = cause as Error & { $metadata?: { httpStatusCode?: number } };
  const status = $metadata?.httpStatusCode;
  const problem = `${what} failed: ${excerpt(status ? `${name}: ${message}` : message || codeOf(cause))}`;
  if (
    status ? status >= 500 || status === 429 || PASSING.test(name) : NETWORK.test(codeOf(cause)) || NETWORK.test(name)
  )
    return new Transient(problem, "Check the connection to AWS, and try again.");
  return status ? new AwsRefusal(name, problem, SIGN_IN) : new Failure(problem, SIGN_IN);
}
