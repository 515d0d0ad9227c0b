import { AwsError } from "./account";

interface Instance {
  readonly id: string;
  readonly templateVersion: number;
  state: string;
}

/** The part of Auto Scaling that an instance refresh shows. A test launches instances and chooses those to go. */
export class AutoScaling {
  readonly instances: Instance[] = [];
  refreshing = false;
  maxSize = 2;

  /** The result of an action, in the Query API's XML. */
  answer(action: string, params: Record<string, string>): string {
    return `<${action}Response><${action}Result>${this.result(action, params)}</${action}Result></${action}Response>`;
  }

  private result(action: string, { InstanceId }: Record<string, string>): string {
    if (action === "DescribeAutoScalingGroups") {
      const members = this.instances.map(
        ({ id, state, templateVersion }) =>
          `<member><InstanceId>${id}</InstanceId><LifecycleState>${state}</LifecycleState>` +
          `<LaunchTemplate><Version>${templateVersion}</Version></LaunchTemplate></member>`,
      );
      const group = `<MaxSize>${this.maxSize}</MaxSize><Instances>${members.join("")}</Instances>`;
      return `<AutoScalingGroups><member>${group}</member></AutoScalingGroups>`;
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
