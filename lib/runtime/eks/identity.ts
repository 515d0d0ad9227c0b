/** Finds credentials as the AWS provider does, which is not quite as the SDK for JavaScript would. */
import { readFileSync } from "node:fs";
import type { AwsInput, ProviderSecret, RoleSessionInput } from "../../protocol/eks-input";
import { absolutePath } from "../connection/files";
import { Failure } from "../errors";
import { conceal } from "../output";
import type { Sdk } from "./load-sdk";

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** Renews a session before it expires. */
export type CredentialSource = () => Promise<Credentials>;

export interface ClientSettings {
  readonly region: string;
  readonly profile?: string;
  readonly requestHandler: object;
}

const SESSION_NAME = "kube-lifecycle";
/** The SDK would warn of a profile beside keys in the environment, which the provider has done already. */
const QUIET = { debug: (): void => {}, info: (): void => {}, warn: (): void => {}, error: (): void => {} };

function readSecret({ setting, alias, variable }: ProviderSecret): string {
  if (variable) {
    const value = process.env[`TF_VAR_${variable}`];
    if (value !== undefined) return conceal(value);
    throw new Failure(
      `The AWS provider's ${setting} is the variable ${variable}, whose value only Terraform has.`,
      `Give it in the environment, as TF_VAR_${variable}.`,
    );
  }
  type Block = Record<string, unknown> | undefined;
  const blocks: Block[] = JSON.parse(readFileSync("cdk.tf.json", "utf8")).provider?.aws ?? [];
  const block = blocks.find((candidate) => candidate?.alias === alias);
  const value = setting.split(".").reduce<unknown>((parent, key) => (parent as Block)?.[key], block);
  if (typeof value === "string" && !value.includes("${")) return conceal(value);
  throw new Failure(
    `The cluster's AWS provider has a ${setting} of its own, which this stack lacks.`,
    "Declare the same provider in this stack, or use a profile or the environment.",
  );
}

/** The provider's settings, under the names of the variables that mean the same. */
export function settingsOf({ env = {}, secrets = {} }: AwsInput): Record<string, string> {
  const read = Object.entries(secrets).map(([name, secret]) => [name, readSecret(secret)]);
  return Object.fromEntries([...Object.entries(env), ...read].filter(([, value]) => value));
}

/** The SDK reads one file of each kind, where the provider merges several. So it gets the last that has the profile. */
async function chooseFiles(sdk: Sdk, { sharedFiles = {} }: AwsInput, profile: string): Promise<void> {
  for (const [variable, listed] of Object.entries(sharedFiles)) {
    const paths = listed.map(absolutePath);
    for (const [index, path] of paths.entries()) {
      const files = { filepath: "", configFilepath: "" };
      files[variable === "AWS_CONFIG_FILE" ? "configFilepath" : "filepath"] = path;
      if (index === 0 || profile in (await sdk.parseKnownFiles(files))) process.env[variable] = path;
    }
  }
}

function policiesOf({ policy, policyArns }: RoleSessionInput): { policy?: string; policyArns?: { arn: string }[] } {
  return {
    policy: policy || undefined,
    policyArns: policyArns?.length ? policyArns.map((arn) => ({ arn })) : undefined,
  };
}

async function firstSource(
  sdk: Sdk,
  input: AwsInput,
  settings: Record<string, string>,
  sts: ClientSettings,
): Promise<CredentialSource> {
  const { env } = process;
  const profile = input.profile || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE;
  await chooseFiles(sdk, input, profile || "default");

  if (input.webIdentity) {
    const { roleArn, sessionName, tokenFile } = input.webIdentity;
    const session = {
      ...policiesOf(input.webIdentity),
      roleArn: roleArn || env.AWS_ROLE_ARN!,
      roleSessionName: sessionName || env.AWS_ROLE_SESSION_NAME || SESSION_NAME,
      clientConfig: sts,
    };
    const webIdentityToken = settings.TF_AWS_WEB_IDENTITY_TOKEN ?? (!tokenFile && env.TF_AWS_WEB_IDENTITY_TOKEN);
    if (webIdentityToken) return sdk.fromWebToken({ ...session, webIdentityToken: conceal(webIdentityToken) });
    return sdk.fromTokenFile({ ...session, webIdentityTokenFile: tokenFile ? absolutePath(tokenFile) : undefined });
  }
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = settings;
  if (accessKeyId) return async () => ({ accessKeyId, secretAccessKey, sessionToken: settings.AWS_SESSION_TOKEN });

  // Both beat AWS_PROFILE and the default profile.
  if (!input.profile && env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY) return sdk.fromEnv();
  if (!input.profile && env.AWS_WEB_IDENTITY_TOKEN_FILE) return sdk.fromTokenFile({ clientConfig: sts });
  // The SDK would go on to the machine's own role.
  if (profile && !(profile in (await sdk.parseKnownFiles({})))) {
    throw new Failure(`There is no AWS profile "${profile}".`, "Set it up where Terraform runs.");
  }
  // A region in `clientConfig` would be taken for that of an SSO session too.
  const clientConfig = { requestHandler: sts.requestHandler };
  return sdk.fromNodeProviderChain({ profile, clientConfig, parentClientConfig: { ...sts }, logger: QUIET });
}

/** The provider's identity: where its credentials come from, and then each of its roles. */
export async function credentialSource(
  sdk: Sdk,
  input: AwsInput,
  settings: Record<string, string>,
  client: ClientSettings,
): Promise<CredentialSource> {
  const sts = { ...client, region: input.stsRegion || client.region };
  let source = await firstSource(sdk, input, settings, sts);
  for (const role of (input.assumeRoles ?? []).filter(({ roleArn }) => roleArn)) {
    const tags = Object.entries(role.tags ?? {}).map(([Key, Value]) => ({ Key, Value }));
    const { policy, policyArns } = policiesOf(role);
    const params = {
      RoleArn: role.roleArn,
      RoleSessionName: role.sessionName || SESSION_NAME,
      ExternalId: role.externalId || undefined,
      SourceIdentity: role.sourceIdentity || undefined,
      Tags: tags.length > 0 ? tags : undefined,
      TransitiveTagKeys: role.transitiveTagKeys?.length ? role.transitiveTagKeys : undefined,
      Policy: policy,
      PolicyArns: policyArns,
    };
    source = sdk.fromTemporaryCredentials({ masterCredentials: source, params, clientConfig: sts });
  }
  return source;
}
