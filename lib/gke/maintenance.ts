import type { ContainerClusterConfig } from "@cdktf/provider-google/lib/container-cluster";
import { IConstruct } from "constructs";
import { hcl, text } from "../terraform/text";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { hasToken, isOpaque } from "../util/tokens";

/** A time in which GKE upgrades nothing. */
export interface GkeMaintenanceExclusion {
  /** Such as "2030-11-25T00:00:00Z". */
  readonly start: string;
  /** Such as "2030-12-02T00:00:00Z". */
  readonly end: string;
  /**
   * Hold back only minor versions, which GKE allows for longer.
   * @default false
   */
  readonly allowPatches?: boolean;
}

/** When GKE may upgrade the cluster. It needs 48 hours in any 32 days. */
export interface GkeMaintenanceWindow {
  /** In UTC, such as "02:00". */
  readonly startTime: string;
  /**
   * The days on which it starts, in UTC, such as ["Saturday", "Sunday"].
   * @default - every day
   */
  readonly days?: string[];
  /**
   * From 4 to 24.
   * @default - the fewest hours that GKE accepts for these days
   */
  readonly durationHours?: number;
  /**
   * Up to 20, each under a name of your choice. Removing the prop leaves them in force; `{}` lifts them. GKE counts
   * them against its 48 hours, and synth does not.
   * @default - those that were set by other means
   */
  readonly exclusions?: Record<string, GkeMaintenanceExclusion>;
}

type Policy = NonNullable<ContainerClusterConfig["maintenancePolicy"]>;

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const HOURS_NEEDED = 48;

/** @internal */
export function maintenancePolicy(scope: IConstruct, window: GkeMaintenanceWindow): Policy {
  const { startTime = "", days = DAYS } = window;
  checkPattern(scope, "maintenanceWindow.startTime", startTime, /^([01]\d|2[0-3]):[0-5]\d$/, 'a time such as "02:00"');
  if (hasToken(days) || days.length === 0 || days.some((day) => !DAYS.includes(day))) {
    fail(scope, `maintenanceWindow.days is ${JSON.stringify(days)}.`, 'List plain days, such as "Sunday".');
  }
  const fewest = Math.max(4, Math.ceil(HOURS_NEEDED / fewestWindows(days)));
  const { durationHours = fewest } = window;
  checkInteger(scope, "maintenanceWindow.durationHours", durationHours, 4, 24);
  if (isKnown(durationHours) && durationHours < fewest) {
    const problem = `maintenanceWindow.durationHours is ${durationHours}, but GKE needs ${HOURS_NEEDED} hours in any 32 days.`;
    fail(scope, problem, `Use at least ${fewest}, or add days.`);
  }
  // The date only says from when the window recurs.
  const start = `2024-01-01T${startTime}:00Z`;
  const byDay = DAYS.filter((day) => days.includes(day)).map((day) => day.slice(0, 2).toUpperCase());
  return {
    recurringWindow: {
      startTime: start,
      endTime: hcl`timeadd(${start}, format("%dh", ${durationHours}))`,
      recurrence: `FREQ=WEEKLY;BYDAY=${byDay.join(",")}`,
    },
    maintenanceExclusion: window.exclusions && exclusions(scope, window.exclusions),
  };
}

/** 32 days are four weeks, and any four days in a row. */
function fewestWindows(days: string[]): number {
  const open = DAYS.map((day) => Number(days.includes(day)));
  const from = (first: number, length: number): number =>
    [...open, ...open].slice(first, first + length).reduce((sum, one) => sum + one);
  return 4 * from(0, 7) + Math.min(...DAYS.map((_, first) => from(first, 4)));
}

function exclusions(scope: IConstruct, all: Record<string, GkeMaintenanceExclusion>): Policy["maintenanceExclusion"] {
  const prop = "maintenanceWindow.exclusions";
  if (isOpaque(all)) fail(scope, `${prop} is a token.`, "List each exclusion; its times may be tokens.");
  const entries = Object.entries(all);
  if (entries.length > 20) fail(scope, `${prop} has ${entries.length} entries.`, "Use at most 20.");
  return entries.map(([name, { start = "", end = "", allowPatches }]) => {
    for (const [field, time] of Object.entries({ start, end })) {
      const rule = 'a time in UTC, such as "2030-11-25T00:00:00Z"';
      checkPattern(scope, `${prop}.${name}.${field}`, time, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/, rule);
    }
    if (!hasToken([start, end]) && start >= end) {
      fail(scope, `${prop}.${name} ends (${end}) no later than it starts (${start}).`, "Give it a later end.");
    }
    requireKnown(scope, `${prop}.${name}.allowPatches`, allowPatches);
    const exclusionOptions = { scope: allowPatches ? "NO_MINOR_UPGRADES" : "NO_UPGRADES" };
    return { exclusionName: text(name), startTime: start, endTime: end, exclusionOptions };
  });
}
