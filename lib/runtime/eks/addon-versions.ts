import { CLUSTER_VERSION, type EksAddonVersionsInput } from "../../protocol/eks-input";
import { answer } from "../releases/query";
import { Waiter } from "../wait";
import { ignoreNotFound, patiently } from "./aws";

async function lookUp({ aws: settings, clusterName, timeoutSeconds }: EksAddonVersionsInput): Promise<object> {
  const aws = await patiently(settings, new Waiter("The look at the add-ons", timeoutSeconds));
  const versionOf = async (addonName: string): Promise<[string, string | undefined]> => {
    type Answer = { addon: { addonVersion: string } };
    const found = await aws.call<Answer>("eks:DescribeAddon", { clusterName, addonName }).catch(ignoreNotFound);
    return [addonName, found?.addon.addonVersion];
  };
  const [described, listed] = await Promise.all([
    aws.call<{ cluster: { version: string } }>("eks:DescribeCluster", { name: clusterName }).catch(ignoreNotFound),
    aws.call<{ addons: string[] }>("eks:ListAddons", { clusterName }).catch(ignoreNotFound),
  ]);
  const versions = await Promise.all((listed?.addons ?? []).map(versionOf));
  return { ...Object.fromEntries(versions), [CLUSTER_VERSION]: described?.cluster.version };
}

export function run(): Promise<void> {
  return answer((input) => lookUp(input as unknown as EksAddonVersionsInput));
}
