import type { AwsCliInput } from "../../protocol/eks-input";
import type { Pending, Waiter } from "../wait";
import { AwsCli, AwsRefusal } from "./aws-cli";

/** Gives a function that lists those of the named Fargate profiles that cannot take pods yet. */
export async function watchProfiles(
  { clusterName, aws }: { readonly clusterName: string; readonly aws: AwsCliInput },
  waiter: Waiter,
): Promise<(names: string[], remedy: string) => Promise<Pending[]>> {
  const cli = await waiter.retry("AWS", () => AwsCli.signIn(aws));
  const statusOf = async (fargateProfileName: string): Promise<string> => {
    type Answer = { fargateProfile: { status: string } };
    try {
      const input = { clusterName, fargateProfileName };
      return (await cli.call<Answer>("eks", "describe-fargate-profile", input)).fargateProfile.status;
    } catch (error) {
      if (error instanceof AwsRefusal && error.code === "ResourceNotFoundException") return "not there yet";
      throw error;
    }
  };
  return async (names, remedy) => {
    const statuses = await Promise.all(names.map(statusOf));
    return names.flatMap((name, index) =>
      statuses[index] === "ACTIVE" ? [] : { what: `Fargate profile ${name}, which is ${statuses[index]}`, remedy },
    );
  };
}
