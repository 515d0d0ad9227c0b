import type { App } from "cdktf";
import type { EksCluster, EksClusterProps, EksNodeGroupOptions } from "../../lib/eks";
import { type PlanResult, Project, type ProjectOptions, Timeline } from "../sandbox";
import { AwsSandbox, type EksStandIn, residentProvider } from "../sandbox/aws";

export const ACCOUNT = "/api/v1/namespaces/kube-system/serviceaccounts/aws-node";
export const BACKUP = "/api/v1/namespaces/kube-system/configmaps/kube-lifecycle-aws-node";
export const ROLE = "eks.amazonaws.com/role-arn";

/** An AWS account and a project that deploys into it, through a resident provider. */
export async function startScenario(options: Parameters<typeof AwsSandbox.start>[0] = {}, more: ProjectOptions = {}) {
  const timeline = new Timeline();
  const aws = await AwsSandbox.start({ timeline, ...options });
  const project = await Project.create({ timeline, env: aws.env, path: [aws.bin], ...more });
  const provider = await residentProvider(project);
  Object.assign(project.env, provider.env);
  return { aws, project, timeline, stop: () => Promise.all([provider.stop(), project.stop(), aws.stop()]) };
}

export type Scenario = Awaited<ReturnType<typeof startScenario>>;

/** For a test that has an account to itself. */
export async function withScenario(options: Parameters<typeof startScenario>[0], body: (s: Scenario) => Promise<void>) {
  const scenario = await startScenario(options);
  await body(scenario).finally(scenario.stop);
}

export interface Edits {
  /** Runs just after the cluster has been constructed. */
  readonly extend?: (cluster: EksCluster) => unknown;
  readonly cluster?: Partial<EksClusterProps>;
  /** By ID. It takes the place of the example's node groups. */
  readonly groups?: Record<string, EksNodeGroupOptions>;
}

let current: Edits = {};

jest.doMock("cdktf-kube-lifecycle/eks", () => {
  const actual = jest.requireActual("cdktf-kube-lifecycle/eks");
  class Edited extends actual.EksCluster {
    constructor(scope: unknown, id: string, props: EksClusterProps) {
      super(scope, id, { ...props, ...current.cluster });
      for (const [name, options] of Object.entries(current.groups ?? {})) super.addNodeGroup(name, options);
      current.extend?.(this as never);
    }

    addNodeGroup(id: string, options: EksNodeGroupOptions) {
      return current.groups ? undefined : super.addNodeGroup(id, options);
    }
  }
  return { ...actual, EksCluster: Edited };
});

/** An example, as it would be after a user had edited its props. */
export function example(name: string, edits: Edits = {}) {
  return (app: App) => {
    current = edits;
    try {
      require(`../../examples/${name}`).build(app);
    } finally {
      current = {};
    }
  };
}

/** "action type" for each change, sorted. The program's own steps are left out: they hold no infrastructure. */
export function changesOf({ changes }: PlanResult): string[] {
  const type = (address: string) => address.replace(/^(data\.)?(\w+)\..*/, "$1$2");
  const all = changes.map(({ action, address }) => `${action} ${type(address)}`);
  return all.filter((change) => !change.endsWith(" terraform_data")).sort();
}

/** The fewest Ready nodes that the cluster had at any moment of the action. */
export async function fewestReadyNodes(cluster: EksStandIn, timeline: Timeline, action: () => Promise<unknown>) {
  const isReady = (node: any) => node.status.conditions.some((c: any) => c.type === "Ready" && c.status === "True");
  const nodes = (await cluster.kube.api.list("/api/v1/nodes")).filter(isReady);
  const ready = new Set(nodes.map((node: any) => node.metadata.name));
  let fewest = ready.size;
  const end = timeline.on(/^node (ready|removed|broken) /, ({ name }) => {
    const [, event, node] = name.split(/[ :]/);
    if (event === "ready") ready.add(node);
    else ready.delete(node);
    fewest = Math.min(fewest, ready.size);
  });
  await action().finally(end);
  return fewest;
}

/** What AWS had to refuse, and what broke in the stand-in. */
export function faultsIn(timeline: Timeline): string[] {
  return timeline.all(/^(aws refused|stand-in error)/).map(({ name }) => name);
}
