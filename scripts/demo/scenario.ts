import type { ProjectOptions, RunOptions, Timeline } from "../../test/sandbox";

/** The stand-ins that one example deploys against. */
export interface World {
  /** The environment and files that lead the example to them. */
  readonly project: Pick<ProjectOptions, "env" | "path" | "files">;
  /** Ends each staged delay, at the line that shows the deploy waiting for it. */
  readonly delays?: RunOptions["on"];
  /** What the example has created: something after the deploy, and nothing after the destroy. */
  inventory(): Promise<string[]>;
  stop(): Promise<void>;
}

export interface Scenario {
  /** A file in examples/, without its extension. */
  readonly example: string;
  readonly summary: string;
  /** The stand-ins' events that are worth showing. */
  readonly events: RegExp;
  start(timeline: Timeline): Promise<World>;
}
