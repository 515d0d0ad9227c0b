import { type PlanResult, Project } from "../sandbox";
import { Azure, type AzureOptions } from "../sandbox/azure";
import { resources } from "./support";

/** The provider spends most of its time asleep, so each scenario is one long test and they run side by side. */
export function scenario(name: string, options: AzureOptions, body: (azure: Azure, project: Project) => Promise<void>) {
  test.concurrent(name, async () => {
    const azure = await Azure.start(options);
    const project = await Project.create(azure.project);
    await azure.put("resourceGroups/shared");
    await body(azure, project).finally(() => Promise.all([project.stop(), azure.stop()]));
  });
}

/** Aims a run at the first stack's Azure resources of these types, so that it needs no API server. */
export function targets(project: Project, ...types: string[]) {
  const addresses = types.flatMap((type) => resources(project.stacks[0].config, type)).map(({ address }) => address);
  return { args: addresses.map((address) => `-target=${address}`), parallelism: 30 };
}

export const azureChanges = ({ changes }: PlanResult) =>
  changes.filter(({ address }) => address.includes("azurerm_")).map((c) => `${c.action} ${c.address.split(".")[0]}`);
