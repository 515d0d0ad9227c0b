import type { EksDeclaredGroup, EksHandOverInput } from "../../protocol/eks-node-input";
import { Failure } from "../errors";
import { log } from "../output";
import { Aws, ignoreNotFound } from "./aws";
import { managedGroup, PAUSE_MS, type ScalingGroup, scalingGroup } from "./scaling-group";

/** Gives the size to reach. `first` is the size that the group was found with. */
type Wish = (group: { zones: number; first: number }) => number;

/**
 * Adds nodes as the cluster autoscaler does, through Auto Scaling. A change through EKS would give a new group a status
 * that the provider, which may still be waiting for it, takes for a failure.
 */
export class Growth {
  private aws?: Aws;
  private isRefused = false;
  private readonly seen = new Map<string, { at: number; group?: ScalingGroup; first?: number }>();

  constructor(private readonly input: EksHandOverInput) {}

  /** Returns the size that the group is to have: Infinity until it exists, and undefined if AWS cannot be asked. */
  async to(declared: EksDeclaredGroup, wish: Wish): Promise<number | undefined> {
    if (!this.input.aws || this.isRefused) return undefined;
    try {
      const aws = (this.aws ??= await Aws.signIn(this.input.aws));
      let seen = this.seen.get(declared.name);
      if (!seen || performance.now() - seen.at > PAUSE_MS) {
        const group = await this.describe(aws, declared);
        seen = { at: performance.now(), group, first: seen?.first ?? group?.DesiredCapacity };
        this.seen.set(declared.name, seen);
      }
      const { group, first = 0 } = seen;
      if (!group) return Infinity;
      const { AutoScalingGroupName, AvailabilityZones, MaxSize } = group;
      const DesiredCapacity = Math.min(wish({ zones: AvailabilityZones.length, first }), MaxSize);
      if (DesiredCapacity > group.DesiredCapacity) {
        await aws.call("autoscaling:SetDesiredCapacity", { AutoScalingGroupName, DesiredCapacity });
        log(`Raised the size of node group ${declared.name} from ${group.DesiredCapacity} to ${DesiredCapacity}`);
        group.DesiredCapacity = DesiredCapacity;
      }
      return group.DesiredCapacity;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      // No pod moves until it has a node, so the hand-over is safe without this.
      this.isRefused = true;
      log(`Only an autoscaler can grow node group ${declared.name}: ${error.problem}`);
      return undefined;
    }
  }

  private async describe(aws: Aws, { name, selfManaged }: EksDeclaredGroup): Promise<ScalingGroup | undefined> {
    const { clusterName } = this.input;
    if (selfManaged) return scalingGroup(aws, `${clusterName}-${name}`);
    const group = await managedGroup(aws, clusterName!, name).catch(ignoreNotFound);
    return !group || group.status.startsWith("CREAT") ? undefined : scalingGroup(aws, group);
  }
}
