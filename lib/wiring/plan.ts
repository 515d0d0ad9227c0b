import { STAGES } from "../model/names";
import { Segment } from "../model/segment";
import { CheckInput } from "../protocol/input";
import { Marker } from "../steps/marker";
import { Element } from "../terraform/elements";
import { usesProviderOf } from "./members";
import { Membership } from "./membership";

/** What one wiring has found out about a segment. */
export interface SegmentPlan {
  readonly segment: Segment;
  /** By stage index. */
  readonly members: Element[][];
  /** What the stages' probes wait for, by stage index. */
  readonly checks: CheckInput[][];
  readonly marker?: Marker;
}

export function planFor(segment: Segment, membership: Membership): SegmentPlan {
  const { chain, stack } = segment;
  const members = membership.of(chain).map((stage) => stage.filter((member) => member.cdktfStack === stack));
  const inCluster = members.some((stage) => stage.some((member) => usesProviderOf(member, segment)));
  // Without the program, a stack with nothing in the cluster must need no route to it.
  const needsMarker = chain.options.orderingOnly ? inCluster : segment.providers !== undefined;
  const checks = STAGES.map((_, index) =>
    chain.checks.filter((one) => one.stack === stack && one.index === index).map(({ check }) => check),
  );
  return { segment, members, checks, marker: needsMarker ? Marker.of(segment) : undefined };
}
