import type { AwsInput } from "../../protocol/eks-input";
import type { Pending, Waiter } from "../wait";
import { Aws, ignoreNotFound } from "./aws";

/** Gives a function that lists those of the named Fargate profiles that cannot take pods yet. */
export async function watchProfiles(
  { clusterName, aws }: { readonly clusterName: string; readonly aws: AwsInput },
  waiter: Waiter,
): Promise<(names: string[], remedy: string) => Promise<Pending[]>> {
  const cli = await waiter.retry("AWS", () => Aws.signIn(aws));
  const statusOf = async (fargateProfileName: string): Promise<string> => {
    type Answer = { fargateProfile: { status: string } };
    const input = { clusterName, fargateProfileName };
    const found = await cli.call<Answer>("eks:DescribeFargateProfile", input).catch(ignoreNotFound);
    return found?.fargateProfile.status ?? "not there yet";
  };
  return async (names, remedy) => {
    const statuses = await Promise.all(names.map(statusOf));
    return names.flatMap((name, index) =>
      statuses[index] === "ACTIVE" ? [] : { what: `Fargate profile ${name}, which is ${statuses[index]}`, remedy },
    );
  };
}
