import type { AwsProvider, AwsProviderAssumeRole } from "@cdktf/provider-aws/lib/provider";
import { IConstruct } from "constructs";
import { AwsCliInput } from "../protocol/eks-input";
import { checkSameSetting, findProvider } from "../terraform/cloud-provider";
import { isKnown, requireKnown } from "../util/errors";

export function checkSameRegion(scope: IConstruct, own: AwsProvider): void {
  const { region } = findProvider<AwsProvider>(scope, "aws", own.alias);
  checkSameSetting(scope, "AWS", "region", { own: own.region, here: region });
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
