import { randomUUID } from "node:crypto";
import { AwsError } from "./account";
import { ACCOUNT_ID } from "./state";

/** Who holds which access key, profile and Kubernetes token. Everyone is a session of some role. */
export class Identities {
  readonly deployerArn = `arn:aws:iam::${ACCOUNT_ID}:role/deployer`;
  /** The access key of each profile. */
  readonly profiles = new Map<string, string>();
  private readonly keys = new Map<string, string>([["sandbox", this.deployerArn]]);
  private readonly tokens = new Map<string, { roleArn: string; clusterName: string; expires: number }>();

  issueKey(roleArn: string): string {
    const key = `ASIA${randomUUID().replaceAll("-", "").slice(0, 16).toUpperCase()}`;
    this.keys.set(key, roleArn);
    return key;
  }

  roleOf(key: string): string | undefined {
    return this.keys.get(key);
  }

  /** As the CLI does, it claims a minute less than the token's life, or a third less if that is short. */
  issueToken(roleArn: string, clusterName: string, lifetimeMs: number) {
    const token = `k8s-aws-v1.${randomUUID()}`;
    this.tokens.set(token, { roleArn, clusterName, expires: Date.now() + lifetimeMs });
    const expiry = new Date(Date.now() + lifetimeMs - Math.min(60_000, lifetimeMs / 3));
    return { token, expirationTimestamp: expiry.toISOString().replace(/\.\d+/, "") };
  }

  /** The role behind a token that is for this cluster and has not expired. */
  verify(token: string, clusterName: string): string | undefined {
    const claim = this.tokens.get(token);
    return claim?.clusterName === clusterName && Date.now() < claim.expires ? claim.roleArn : undefined;
  }

  /** The two STS calls whose answers depend on the keys above. */
  answerSts(action: string, params: Record<string, string>, key: string): string | undefined {
    const caller = this.roleOf(key);
    if (!caller)
      throw new AwsError("InvalidClientTokenId", "The security token included in the request is invalid.", 403);
    const session = (roleArn: string, name: string) =>
      `<Arn>${roleArn.replace(/:iam::(\d+):role\/(?:.*\/)?/, ":sts::$1:assumed-role/")}/${name}</Arn>`;
    const wrap = (result: string) =>
      `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`;
    if (action === "GetCallerIdentity") {
      return wrap(`${session(caller, "session")}<UserId>AROASANDBOX:session</UserId><Account>${ACCOUNT_ID}</Account>`);
    }
    if (action !== "AssumeRole") return undefined;
    const credentials =
      `<AccessKeyId>${this.issueKey(params.RoleArn)}</AccessKeyId><SecretAccessKey>sandbox</SecretAccessKey>` +
      `<SessionToken>sandbox-session</SessionToken><Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration>`;
    const user = session(params.RoleArn, params.RoleSessionName);
    return wrap(`<Credentials>${credentials}</Credentials><AssumedRoleUser>${user}</AssumedRoleUser>`);
  }
}

export function roleName(arn: string): string {
  return arn.split("/").at(-1)!;
}
