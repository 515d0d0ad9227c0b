import { setTimeout as sleep } from "node:timers/promises";
import { chunk } from "es-toolkit/array";
import type { EksSweepInput } from "../../protocol/eks-input";
import { Failure } from "../errors";
import { objectionInCloud } from "../gate/gate";
import { log, some } from "../output";
import { type Pending, Waiter } from "../wait";
import { Aws, AwsRefusal, inVpc, type Operation, retrying } from "./aws";
import {
  instanceOf,
  isBalancerGroup,
  isClusterGroup,
  isGuardDutyEndpoint,
  isGuardDutyGroup,
  isMonitored,
  isOwnInterface,
  type NetworkInterface,
  type Tags,
  type SecurityGroup,
  tagMap,
  type VpcEndpoint,
} from "./sweep-owners";
import { nameRouteTables } from "./sweep-routes";

/** Each look is several calls, and EC2 throttles a whole account. */
const PAUSE_MS = 2_000;
/** EC2 may call a group busy for a moment after its last interface has gone. */
const GROUP_ATTEMPTS = 5;
const FILTER_LIMIT = 200;

class Sweep {
  clusterIsGone: boolean = false;
  private readonly said = new Set<string>();
  private readonly refusals = new Map<string, number>();

  constructor(
    private readonly aws: Aws,
    private readonly input: EksSweepInput,
  ) {}

  /** Deletes what can go now, and returns what will be able to. */
  async pass(): Promise<Pending[]> {
    const { clusterName, vpcId } = this.input;
    const [status, { NetworkInterfaces: interfaces }, { SecurityGroups: groups }] = await Promise.all([
      this.clusterStatus(),
      this.aws.call<{ NetworkInterfaces: NetworkInterface[] }>("ec2:DescribeNetworkInterfaces", inVpc(vpcId)),
      this.aws.call<{ SecurityGroups: SecurityGroup[] }>("ec2:DescribeSecurityGroups", inVpc(vpcId)),
    ]);
    this.clusterIsGone = status === undefined;
    if (status === "DELETING") return [{ what: `the deletion of the cluster ${clusterName}` }];

    const clusterGroups = groups.filter((group) => isClusterGroup(group, this.input));
    const groupIds = clusterGroups.map(({ GroupId }) => GroupId);
    const own = interfaces.filter(
      (eni) => isOwnInterface(eni, this.input, groupIds) && this.permits(eni.NetworkInterfaceId, eni.TagSet),
    );
    const running = await this.runningInstances(own);
    const pending: Pending[] = [];
    const kept = new Set(interfaces);
    for (const eni of own) {
      const [id, instance] = [eni.NetworkInterfaceId, instanceOf(eni)];
      // A running node's new interface is detached for a moment, too.
      if (instance && running.has(instance)) {
        if (!status) this.warn(`${id} stays, because its instance ${instance} outlives the cluster.`);
      } else if (status && (!instance || eni.Status !== "available")) continue;
      else if (eni.Status === "available" && (await this.deleteInterface(id))) kept.delete(eni);
      else
        pending.push({ what: `the network interface ${id} to be detached`, remedy: "Detach it, and destroy again." });
    }
    if (status || pending.length > 0) return pending;

    // The cluster's group has rules that name the load balancers' groups, so it goes first.
    for (const group of [...clusterGroups, ...groups.filter((candidate) => isBalancerGroup(candidate, this.input))]) {
      const users = [...kept].filter(({ Groups }) => Groups?.some(({ GroupId }) => GroupId === group.GroupId));
      if (users.length > 0) {
        this.warn(`${group.GroupName} stays, because it is in use by ${some(users.map((u) => u.NetworkInterfaceId))}.`);
      } else if (!(await this.deleteGroup(group))) pending.push({ what: `${group.GroupName} to be free` });
    }
    const guardDuty = groups.find((group) => isGuardDutyGroup(group, this.input));
    // A VPC of the user's outlives the cluster, and GuardDuty goes on watching it.
    if (guardDuty && !this.input.subnetIds) pending.push(...(await this.clearGuardDuty(guardDuty, [...kept])));
    return pending;
  }

  /** GuardDuty's endpoint would block the subnets, and its group the VPC. */
  private async clearGuardDuty(group: SecurityGroup, interfaces: NetworkInterface[]): Promise<Pending[]> {
    const { vpcId } = this.input;
    const watched = interfaces.filter(isMonitored).map((eni) => eni.NetworkInterfaceId);
    if (watched.length > 0) {
      this.warn(`GuardDuty's endpoint stays, because something else still runs in ${vpcId}, with ${some(watched)}.`);
      return [];
    }
    const found = await this.aws.call<{ VpcEndpoints: VpcEndpoint[] }>("ec2:DescribeVpcEndpoints", inVpc(vpcId));
    const endpoints = found.VpcEndpoints.filter(
      (endpoint) =>
        isGuardDutyEndpoint(endpoint, this.input) &&
        endpoint.State.toLowerCase() !== "deleted" &&
        this.permits(endpoint.VpcEndpointId, endpoint.Tags),
    );
    for (const { VpcEndpointId: id, State } of endpoints) {
      if (State.toLowerCase() === "deleting") continue;
      await this.delete(`GuardDuty's endpoint ${id}`, "ec2:DeleteVpcEndpoints", { VpcEndpointIds: [id] });
    }
    // An endpoint is listed until its interfaces have gone.
    if (endpoints.length > 0) return [{ what: "the deletion of GuardDuty's endpoint" }];
    return (await this.deleteGroup(group)) ? [] : [{ what: `${group.GroupName} to be free` }];
  }

  /** Undefined once the cluster has gone. One of the same name in another VPC is not this one. */
  private async clusterStatus(): Promise<string | undefined> {
    type Answer = { cluster: { status: string; resourcesVpcConfig: { vpcId?: string } } };
    try {
      const { cluster } = await this.aws.call<Answer>("eks:DescribeCluster", { name: this.input.clusterName });
      return (cluster.resourcesVpcConfig.vpcId ?? this.input.vpcId) === this.input.vpcId ? cluster.status : undefined;
    } catch (error) {
      if (!(error instanceof AwsRefusal)) throw error;
      if (error.notFound) return undefined;
      if (!error.denied) throw error;
      this.warn("Without eks:DescribeCluster, the cluster counts as standing, and its security groups stay.");
      return "UNKNOWN";
    }
  }

  private async runningInstances(interfaces: NetworkInterface[]): Promise<Set<string>> {
    type Answer = { Reservations: { Instances: { InstanceId: string; State: { Name: string } }[] }[] };
    const ids = [...new Set(interfaces.flatMap((eni) => instanceOf(eni) ?? []))];
    const running = new Set<string>();
    for (const Values of chunk(ids, FILTER_LIMIT)) {
      // A filter, unlike a list of IDs, does not fail on an instance that EC2 has forgotten.
      const Filters = [{ Name: "instance-id", Values }];
      const { Reservations } = await this.aws.call<Answer>("ec2:DescribeInstances", { Filters });
      for (const { InstanceId, State } of Reservations.flatMap(({ Instances }) => Instances)) {
        if (State.Name !== "terminated" && State.Name !== "shutting-down") running.add(InstanceId);
      }
    }
    return running;
  }

  private deleteInterface(id: string): Promise<boolean> {
    return this.delete(`the network interface ${id}`, "ec2:DeleteNetworkInterface", { NetworkInterfaceId: id });
  }

  /** True when there is no more to do about it. */
  private async deleteGroup({ GroupId, GroupName, Tags }: SecurityGroup): Promise<boolean> {
    if (!this.permits(GroupName, Tags)) return true;
    const attempts = (this.refusals.get(GroupId) ?? 0) + 1;
    this.refusals.set(GroupId, attempts);
    if (await this.delete(`the security group ${GroupName}`, "ec2:DeleteSecurityGroup", { GroupId })) return true;
    if (attempts >= GROUP_ATTEMPTS)
      this.warn(`${GroupName} stays, because another group's rule names it, or it is in use.`);
    return attempts >= GROUP_ATTEMPTS;
  }

  /** False while it is in use. */
  private async delete(what: string, operation: Operation, parameters: object): Promise<boolean> {
    type Answer = { Unsuccessful?: { Error: { Code: string; Message: string } }[] };
    try {
      // A call that takes a list succeeds, and names the items that it could not delete.
      const refusal = (await this.aws.call<Answer>(operation, parameters)).Unsuccessful?.[0]?.Error;
      if (refusal) throw new AwsRefusal(refusal.Code, `${operation} failed: ${refusal.Message}`, "");
      log(`Deleted ${what}, which the cluster left behind.`);
      return true;
    } catch (error) {
      if (!(error instanceof AwsRefusal)) throw error;
      if (error.notFound) return true;
      if (/InUse$|^DependencyViolation$/.test(error.code) || /currently in use/.test(error.problem)) return false;
      throw new Failure(error.problem, `Allow this call, or delete ${what} yourself. Then destroy again.`);
    }
  }

  /** The step is its own permit: it runs only when this cluster, in this VPC, is destroyed or replaced. */
  private permits(what: string, tags: Tags | undefined): boolean {
    const objection = objectionInCloud(tagMap(tags));
    if (objection) this.warn(`${what} stays, because ${objection}.`);
    return !objection;
  }

  private warn(line: string): void {
    if (!this.said.has(line)) log(`Warning: ${line}`);
    this.said.add(line);
  }
}

export async function run(input: EksSweepInput): Promise<void> {
  if (!input.clusterName || !input.vpcId) {
    throw new Failure("The sweep has no cluster name or no VPC.", "Remove this resource from the state.");
  }
  const waiter = new Waiter(`The sweep of ${input.vpcId}`, input.timeoutSeconds);
  const aws = await waiter.retry("AWS", () => Aws.signIn(input.aws));
  const sweep = new Sweep(aws, input);
  try {
    await waiter.until(async () => {
      const pending = await sweep.pass();
      if (pending.length > 0) await sleep(Math.max(0, Math.min(PAUSE_MS, waiter.remainingMs - 1000)));
      return pending;
    }, "AWS");
    if (sweep.clusterIsGone) await nameRouteTables(retrying(aws, waiter), input);
  } catch (error) {
    if (!(error instanceof AwsRefusal && error.denied)) throw error;
    // Nothing is known to be left, so a narrow role must not make the cluster impossible to destroy.
    log(`Warning: could not look for leaked network interfaces in ${input.vpcId}. ${error.problem}`);
  }
}
