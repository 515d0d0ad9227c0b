import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { AssumeRoleInput, AwsCliInput } from "../../protocol/eks-input";
import { codeOf, Failure, Transient } from "../errors";
import { conceal, excerpt } from "../output";
import { start } from "../start";
import type { Waiter } from "../wait";

/** AWS answered, and said no. */
export class AwsRefusal extends Failure {
  constructor(
    readonly code: string,
    message: string,
    remedy: string,
  ) {
    super(message, remedy);
  }

  /** As EC2 says it. */
  get notFound(): boolean {
    return this.code.endsWith(".NotFound");
  }

  /** As EKS says it, in either of its two ways. */
  get noSuchCluster(): boolean {
    const vague = this.code === "ClientException" && this.problem.includes("No cluster found for name");
    return vague || this.code === "ResourceNotFoundException";
  }

  get denied(): boolean {
    return /^(UnauthorizedOperation|AccessDenied)/.test(this.code);
  }
}

const PASSING = /Throttl|RequestLimit|Unavailable|Internal|ServerException|^5\d\d$/;
const NETWORK = /Could not connect|Connection (was closed|reset)|timeout/i;
const SIGN_IN = "Run this with the credentials of the AWS provider.";

/** Calls AWS through the CLI, which every EKS user has for tokens, and which knows every way to sign in. */
export class AwsCli {
  /** Assumes the provider's roles, one after the other. */
  static async signIn(input: AwsCliInput): Promise<AwsCli> {
    let cli = new AwsCli(input, input.profile, {
      ...process.env,
      ...input.env,
      AWS_PAGER: "",
      AWS_CLI_AUTO_PROMPT: "off",
      // The user's configuration may ask for errors as JSON, YAML or a table.
      AWS_CLI_ERROR_FORMAT: "legacy",
    });
    for (const role of input.assumeRoles ?? []) cli = await cli.assume(role);
    return cli;
  }

  private constructor(
    private readonly input: AwsCliInput,
    private readonly profile: string | undefined,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** `parameters` are the API's own. The CLI joins the pages of a list. */
  async call<T>(service: string, operation: string, parameters: object, flags: string[] = []): Promise<T> {
    const command = this.input.command || "aws";
    const args = [
      ...[service, operation, "--cli-input-json", JSON.stringify(parameters), ...flags],
      ...["--region", this.input.region, "--output", "json"],
      ...(this.profile ? ["--profile", this.profile] : []),
    ];
    const call = `"${command} ${service} ${operation}"`;
    const child = start(command, args, this.env);
    const timer = setTimeout(() => {
      child.kill();
      child.stdout.destroy();
      child.stderr.destroy();
    }, 300_000);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
      .catch((error: unknown) => {
        if (child.killed) throw explain(call, "timeout");
        const problem = codeOf(error) === "ENOENT" ? "was not found" : `cannot be started (${codeOf(error)})`;
        throw new Failure(`The program "${command}" ${problem}.`, "Install the AWS CLI, and put it on PATH.");
      })
      .finally(() => clearTimeout(timer));
    if (status !== 0) throw explain(call, stderr);
    try {
      return JSON.parse(stdout.trim() || "{}") as T;
    } catch {
      throw new Failure(`${call} did not print JSON.`, "Check that this program is the AWS CLI.");
    }
  }

  private async assume(role: AssumeRoleInput): Promise<AwsCli> {
    const tags = Object.entries(role.tags ?? {}).map(([Key, Value]) => ({ Key, Value }));
    const { Credentials } = await this.call<{ Credentials: Record<string, string> }>("sts", "assume-role", {
      RoleArn: role.roleArn,
      RoleSessionName: role.sessionName || "kube-lifecycle",
      ExternalId: role.externalId || undefined,
      SourceIdentity: role.sourceIdentity || undefined,
      Tags: tags.length > 0 ? tags : undefined,
    });
    // Keys in the environment lose to --profile, but beat AWS_PROFILE, which keeps the profile's other settings.
    return new AwsCli(this.input, undefined, {
      ...this.env,
      ...(this.profile ? { AWS_PROFILE: this.profile } : {}),
      AWS_ACCESS_KEY_ID: Credentials.AccessKeyId,
      AWS_SECRET_ACCESS_KEY: conceal(Credentials.SecretAccessKey),
      AWS_SESSION_TOKEN: conceal(Credentials.SessionToken),
      AWS_SECURITY_TOKEN: undefined,
      AWS_CREDENTIAL_EXPIRATION: undefined,
    });
  }
}

export type Aws = Pick<AwsCli, "call">;

/** Repeats each call through transient errors, for as long as the waiter has time. */
export function retrying(cli: AwsCli, waiter: Waiter): Aws {
  return { call: (...call) => waiter.retry("AWS", () => cli.call(...call)) };
}

/** The parameters of an EC2 list that keep it to one VPC. */
export function inVpc(vpcId: string): object {
  return { Filters: [{ Name: "vpc-id", Values: [vpcId] }] };
}

function explain(call: string, stderr: string): Error {
  const code = /An error occurred \(([\w.]+)\)/.exec(stderr)?.[1];
  const message = `${call} failed: ${excerpt(stderr)}`;
  if (code ? PASSING.test(code) : NETWORK.test(stderr))
    return new Transient(message, "Check the connection to AWS, and try again.");
  return code ? new AwsRefusal(code, message, SIGN_IN) : new Failure(message, SIGN_IN);
}
