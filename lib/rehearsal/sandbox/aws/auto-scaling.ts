import { AwsError } from "./account";
import type { EksStandIn } from "./eks/cluster";

interface Instance {
  readonly id: string;
  readonly templateVersion: number;
  state: string;
}

/**
 * The groups behind managed node groups, and under any other name the part of Auto Scaling that an instance refresh
 * shows. For that a test launches instances and chooses those to go.
 */
export class AutoScaling {
  readonly instances: Instance[] = [];
  refreshing = false;
  maxSize = 2;
  desiredSize = 0;

  constructor(private readonly clusters: () => EksStandIn[]) {}

  /** The result of an action, in the Query API's XML. */
  answer(action: string, params: Record<string, string>): string {
    const result = this.managed(action, params) ?? this.result(action, params);
    return `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`;
  }

  private managed(action: string, params: Record<string, string>): string | undefined {
    const name = params.AutoScalingGroupName ?? params["AutoScalingGroupNames.member.1"];
    const all = this.clusters().flatMap((cluster) =>
      [...cluster.nodeGroups.values()].map((group) => ({ cluster, group, nodes: nodesOf(cluster, group) })),
    );
    const found = all.find(({ group, nodes }) =>
      name ? group.resources.autoScalingGroups[0].name === name : nodes.has(params.InstanceId),
    );
    if (!found) return undefined;
    const { cluster, group, nodes } = found;
    const { minSize, maxSize, desiredSize } = group.scalingConfig;
    if (action === "SetDesiredCapacity") {
      void cluster.nodeGroupApi.grow(group.nodegroupName, capacityIn(params, maxSize));
      return "";
    }
    if (action === "TerminateInstanceInAutoScalingGroup" && params.ShouldDecrementDesiredCapacity === "true") {
      if (desiredSize <= minSize) {
        const problem = "Terminating instance without replacement will violate group's min size constraint.";
        throw new AwsError("ValidationError", problem);
      }
      cluster.nodeGroupApi.shed(group, nodes.get(params.InstanceId)!);
      return "";
    }
    if (action !== "DescribeAutoScalingGroups") return undefined;
    const zones = cluster.account.state.subnets.filter(({ id }) => group.subnets.includes(id)).map(({ zone }) => zone);
    const instances = [...nodes.keys()].map((id) => ({ id, state: "InService", templateVersion: 1 }));
    return describe(name, { maxSize, desiredSize, instances }, zones);
  }

  private result(action: string, params: Record<string, string>): string {
    const { InstanceId } = params;
    if (action === "DescribeAutoScalingGroups") return describe(params["AutoScalingGroupNames.member.1"], this, []);
    if (action === "SetDesiredCapacity") {
      this.desiredSize = capacityIn(params, this.maxSize);
      return "";
    }
    if (action === "CancelInstanceRefresh") {
      if (!this.refreshing) throw new AwsError("ActiveInstanceRefreshNotFound", "No instance refresh is in progress.");
      this.refreshing = false;
      return "";
    }
    if (!/^(CompleteLifecycleAction|RecordLifecycleActionHeartbeat)$/.test(action)) {
      throw new Error(`The Auto Scaling stand-in does not know ${action}.`);
    }
    const held = this.instances.find(({ id, state }) => id === InstanceId && state === "Terminating:Wait");
    if (!held) throw new AwsError("ValidationError", `No active Lifecycle Action found with instance ID ${InstanceId}`);
    if (action === "CompleteLifecycleAction") held.state = "Terminating:Proceed";
    return "";
  }
}

/** The names of a managed group's nodes, by instance. */
function nodesOf({ nodeGroupApi }: EksStandIn, { nodegroupName }: any): Map<string, string> {
  const own = nodeGroupApi.joined(nodegroupName);
  return new Map(own.map(({ metadata, spec }) => [spec.providerID?.split("/").at(-1), metadata.name]));
}

function capacityIn({ DesiredCapacity: size }: Record<string, string>, maxSize: number): number {
  if (Number(size) <= maxSize) return Number(size);
  throw new AwsError("ValidationError", `New SetDesiredCapacity value ${size} is above max value ${maxSize}.`);
}

function describe(
  name: string,
  group: Pick<AutoScaling, "maxSize" | "desiredSize" | "instances">,
  zones: string[],
): string {
  const list = (items: string[]) => items.map((item) => `<member>${item}</member>`).join("");
  const instances = group.instances.map(
    ({ id, state, templateVersion }) =>
      `<InstanceId>${id}</InstanceId><LifecycleState>${state}</LifecycleState>` +
      `<LaunchTemplate><Version>${templateVersion}</Version></LaunchTemplate>`,
  );
  const fields =
    `<AutoScalingGroupName>${name}</AutoScalingGroupName><Instances>${list(instances)}</Instances>` +
    `<MaxSize>${group.maxSize}</MaxSize><DesiredCapacity>${group.desiredSize}</DesiredCapacity>` +
    `<AvailabilityZones>${list([...new Set(zones)])}</AvailabilityZones>`;
  return `<AutoScalingGroups>${list([fields])}</AutoScalingGroups>`;
}
