import type { AwsProvider, AwsProviderAssumeRole } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { findProvider } from "../common/cloud-provider";
import { fail, isKnown, requireKnown } from "../common/errors";
import { AwsCliInput } from "../program/eks-input";

/** A stack whose provider points at another region would look for the cluster in vain, or find its namesake. */
export function checkSameRegion(scope: IConstruct, own: AwsProvider): void {
  const { region } = findProvider<AwsProvider>(scope, "aws", own.alias);
  if (isKnown(region) && isKnown(own.region) && region !== own.region) {
    fail(
      scope,
      `The AWS provider of stack "${TerraformStack.of(scope).node.id}" is for ${region}, but the cluster is in ${own.region}.`,
      "Give both providers the same region.",
    );
  }
}

/** What the AWS CLI needs in order to act as the provider does. It inherits none of this by itself. */
export function awsCliSettings(scope: IConstruct, provider: AwsProvider, region: string): AwsCliInput {
  requireKnown(scope, "The AWS provider's assumeRole", provider.assumeRole);
  const roles = (provider.assumeRole ?? []) as AwsProviderAssumeRole[];
  const files = {
    AWS_CONFIG_FILE: provider.sharedConfigFiles,
    AWS_SHARED_CREDENTIALS_FILE: provider.sharedCredentialsFiles,
  };
  const env: Record<string, string> = {};
  for (const [name, paths] of Object.entries(files)) {
    // The CLI reads one file of each kind. Among several, the provider lets the last one win.
    if (isKnown(paths) && paths.length > 0) env[name] = paths[paths.length - 1];
  }
  return {
    region: provider.region ?? region,
    profile: provider.profile,
    assumeRoles: roles.flatMap(({ roleArn, sessionName, externalId, sourceIdentity, tags }) =>
      roleArn ? [{ roleArn, sessionName, externalId, sourceIdentity, tags }] : [],
    ),
    env,
  };
}
