import { parseArgs } from "node:util";
import type { Account } from "./account";

export interface CliCall {
  readonly args: string[];
  readonly env: Record<string, string>;
  /** The role that it acted as. */
  principal?: string;
}

const TEXT_OPTIONS = ["region", "profile", "output", "cluster-name", "role-arn", "cli-input-json", "page-size"];

/** The `aws` program: it hands its arguments to `runCli`, and prints the answer. */
export function cliProgram(url: string): string {
  return `#!${process.execPath}
require("node:http")
  .request("${url}", { method: "POST", agent: false }, (response) => {
    process.exitCode = response.statusCode === 200 ? 0 : 254;
    response.pipe(process.exitCode ? process.stderr : process.stdout);
  })
  .end(JSON.stringify({ args: process.argv.slice(2), env: process.env }));
`;
}

/** Knows `eks get-token`, and any API call whose parameters are in `--cli-input-json`. */
export async function runCli(account: Account, endpoint: string, call: CliCall): Promise<object> {
  const { args, env } = call;
  const { identities, settings } = account;
  const options = Object.fromEntries(TEXT_OPTIONS.map((name) => [name, { type: "string" as const }]));
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [service, operation] = positionals;
  // As in the real one, --profile beats keys in the environment, and those beat AWS_PROFILE.
  const profile = values.profile ?? (env.AWS_ACCESS_KEY_ID ? undefined : (env.AWS_PROFILE ?? "default"));
  const key = profile ? identities.profiles.get(profile) : env.AWS_ACCESS_KEY_ID;
  if (!key) throw new Error(`The config profile (${profile}) could not be found`);
  call.principal = values["role-arn"] ?? identities.roleOf(key);
  const region = values.region ?? env.AWS_REGION ?? env.AWS_DEFAULT_REGION;
  if (!region)
    throw new Error('You must specify a region. You can also configure your region by running "aws configure".');

  if (service === "eks" && operation === "get-token") {
    if (!values["cluster-name"]) throw new Error("Either parameter --cluster-name or --cluster-id must be specified.");
    const { apiVersion = "client.authentication.k8s.io/v1beta1" } = JSON.parse(env.KUBERNETES_EXEC_INFO ?? "{}");
    const status = identities.issueToken(call.principal ?? "", values["cluster-name"], settings.tokenLifetimeMs);
    return { kind: "ExecCredential", apiVersion, spec: {}, status };
  }
  if (env.AWS_ENDPOINT_URL !== endpoint) throw new Error("AWS_ENDPOINT_URL is lost: this call would have gone to AWS.");
  return account.moto.call({ service, operation, region, key, input: JSON.parse(values["cli-input-json"] ?? "{}") });
}
