import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { IConstruct } from "constructs";
import { AwsCliInput } from "../protocol/eks-input";
import { fail, warn } from "../util/errors";

const USE_A_PROFILE =
  "Describe it in an AWS profile and give the provider that `profile`, or give the cluster a command of your own in `overrides.exec`.";

/** Arguments of the AWS CLI for a fresh token, which is thus never in state. */
export function getTokenArgs(clusterName: string, { region, profile, assumeRoles = [] }: AwsCliInput): string[] {
  return [
    ...["eks", "get-token", "--cluster-name", clusterName, "--region", region],
    // The command obeys the output format in the user's configuration.
    ...["--output", "json"],
    ...(profile ? ["--profile", profile] : []),
    ...assumeRoles.flatMap(({ roleArn }) => ["--role-arn", roleArn]),
  ];
}

/** Only the provider can use some AWS credentials. Kubernetes would then see another identity than AWS does. */
export function checkGetTokenCanFollow(scope: IConstruct, provider: AwsProvider, settings: AwsCliInput): void {
  const roles = settings.assumeRoles ?? [];
  const obstacle =
    (roles.length > 1 && `a chain of ${roles.length} roles`) ||
    (roles[0]?.externalId !== undefined && "a role with an externalId") ||
    (provider.assumeRoleWithWebIdentity !== undefined && "a role by assumeRoleWithWebIdentity");
  if (obstacle) {
    fail(scope, `The AWS provider assumes ${obstacle}, which \`aws eks get-token\` cannot do.`, USE_A_PROFILE);
  }
  if (provider.accessKey !== undefined) {
    warn(
      scope,
      "The AWS provider has keys of its own, which are not handed to `aws eks get-token`.",
      "Put the same keys in the environment, or use a profile.",
    );
  }
}
