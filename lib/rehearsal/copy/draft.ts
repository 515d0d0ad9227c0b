import { objects } from "../../inspect/json";
import type { Block, Stack } from "../../inspect/model";
import type { RehearsalSettings } from "../../protocol/rehearsal";

/** The value of every secret, and the content of every file that may hold one. */
export const MADE_UP = "made-up-for-the-rehearsal";

/** From a stack's folder in the copy to the files that all stacks share. */
export const SHARED = "../../files";

export interface ChartSource {
  readonly path: string;
  readonly chart: string;
  readonly repository?: string;
  readonly version?: string;
}

/** What the stacks of one rehearsal have in common, those of an older app included. */
export class Needs {
  readonly refusals = new Set<string>();
  readonly notes = new Set<string>();
  readonly providers = new Set<string>();
  /** The connections that lead to no cloud's cluster resource. Each gets an API server. */
  readonly existing: string[] = [];
  /** An index into `existing`, by the construct path of a cluster. */
  readonly clusters = new Map<string, number>();
  /** The user's files and folders that are copied, and the charts that are downloaded, by their name in `SHARED`. */
  readonly files = new Map<string, string>();
  readonly downloads = new Map<string, ChartSource>();

  constructor(readonly settings: RehearsalSettings) {}

  existingCluster(key: string): number {
    return this.existing.includes(key) ? this.existing.indexOf(key) : this.existing.push(key) - 1;
  }

  /** Where a stack finds the copy of a file or folder. */
  share(path: string): string {
    const [name = `file-${this.files.size}`] = [...this.files].find(([, source]) => source === path) ?? [];
    this.files.set(name, path);
    return `${SHARED}/${name}`;
  }
}

/** One stack on its way into the sandbox. `stack` stays as the user has it, and `config` is edited. */
export class Draft {
  config: any;
  readonly skipped = new Set<Block>();
  /** The variables' values. */
  readonly values: Record<string, unknown> = {};

  constructor(
    readonly stack: Stack,
    readonly needs: Needs,
  ) {
    this.config = structuredClone(stack.config);
  }

  /** The resources and data sources that will run, each with its body in `config`. */
  get bodies(): [Block, any][] {
    return [...this.stack.blocks.values()]
      .filter((block) => (block.kind === "resource" || block.kind === "data") && !this.skipped.has(block))
      .map((block) => [block, objects(this.config[block.kind][block.type][nameOf(block)])[0]]);
  }

  refuse(
    subject: Block | string,
    problem: string,
    remedy = "Skip it, and give values for what others use of it.",
  ): void {
    const path = typeof subject === "string" ? `${this.stack.path}/${subject}` : subject.path;
    this.needs.refusals.add(`[${path}] ${problem} ${remedy}`);
  }

  /** A value that is known before Terraform runs: plain text, or a variable. */
  known(value: unknown): string | undefined {
    if (typeof value !== "string") return undefined;
    const text = value.replace(/\$\{var\.([\w-]+)\}/g, (whole, name) => {
      const given = this.needs.settings.variables?.[name] ?? this.config.variable?.[name]?.default;
      return typeof given === "string" ? given : whole;
    });
    return /[$%]\{/.test(text) ? undefined : text;
  }
}

export const nameOf = (block: Block): string => block.address.split(".").at(-1)!;
