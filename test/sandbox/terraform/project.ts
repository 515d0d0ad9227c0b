import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runInThisContext } from "node:vm";
import { App } from "cdktf";
import { type TempDir, tempDir } from "../../../lib/rehearsal/sandbox/support/process";
import { Timeline } from "../../../lib/rehearsal/sandbox/support/timeline";
import { repositoryRoot } from "../root";
import { defaultEngine, type Engine, sandboxEnvironment } from "./environment";
import type { PlanResult } from "../../../lib/rehearsal/sandbox/terraform/plan";
import {
  joinResults,
  orThrow,
  runner,
  type RunOptions,
  type RunResult,
} from "../../../lib/rehearsal/sandbox/terraform/run";
import { Stack } from "../../../lib/rehearsal/sandbox/terraform/stack";

/** Adds stacks to the app. It runs with the project's folder and environment, so it must not be async. */
export type Build = (app: App) => unknown;

export interface ProjectOptions {
  readonly build?: Build;
  /** In place of `build`: an app of its own, such as `tsx examples/x/main.ts`. */
  readonly command?: string;
  readonly timeline?: Timeline;
  readonly engine?: Engine;
  /** Laid over the sandbox's environment. Undefined removes a variable. */
  readonly env?: Record<string, string | undefined>;
  /** Folders to put first on PATH. */
  readonly path?: string[];
  /** Contents by path, relative to the project's folder. */
  readonly files?: Record<string, string>;
}

/** A CDKTF project in a folder of its own, with local state. Each `tryX` returns a failure, where `x` throws it. */
export class Project {
  static async create(options: ProjectOptions = {}): Promise<Project> {
    const folder = tempDir("project");
    try {
      const { engine = defaultEngine(), timeline = new Timeline(), command, build } = options;
      const env = { ...(await sandboxEnvironment(folder.path, engine, options.path)), ...options.env };
      const project = new Project(folder, engine, env, timeline, command, build);
      for (const name of ["examples", "node_modules"]) symlinkSync(join(repositoryRoot, name), join(project.dir, name));
      const config = { language: "typescript", app: command ?? "true", projectId: "sandbox", sendCrashReports: false };
      project.writeFile("cdktf.json", JSON.stringify(config));
      for (const [name, content] of Object.entries(options.files ?? {})) project.writeFile(name, content);
      if (build || command) await project.synth();
      return project;
    } catch (error) {
      await folder.remove();
      throw error;
    }
  }

  readonly dir: string;
  readonly outdir: string;
  private readonly known = new Map<string, Stack>();
  private readonly ending = new AbortController();

  private constructor(
    private readonly folder: TempDir,
    readonly engine: Engine,
    /** The environment of every command. Changes count from the next one. */
    readonly env: Record<string, string | undefined>,
    readonly timeline: Timeline,
    private readonly command?: string,
    private build?: Build,
  ) {
    this.dir = folder.path;
    this.outdir = join(this.dir, "cdktf.out");
  }

  /** Each stack after those that it depends on. */
  get stacks(): Stack[] {
    const { stacks } = JSON.parse(readFileSync(join(this.outdir, "manifest.json"), "utf8"));
    const ordered = new Set<string>();
    const visit = (name: string) => {
      stacks[name].dependencies.forEach(visit);
      ordered.add(name);
    };
    Object.keys(stacks).forEach(visit);
    return [...ordered].map((name) => {
      const dir = join(this.outdir, stacks[name].workingDirectory);
      if (!this.known.has(name)) this.known.set(name, new Stack(name, dir, this.runnerIn(dir, name)));
      return this.known.get(name)!;
    });
  }

  /** A stack by name, or the only one. */
  stack(name?: string): Stack {
    const stacks = this.stacks;
    const matches = stacks.filter((stack) => name === undefined || stack.name === name);
    if (matches.length !== 1) throw new Error(`Name one of these stacks: ${stacks.map((s) => s.name).join(", ")}.`);
    return matches[0];
  }

  /** Returns the file's path. */
  writeFile(name: string, content: string): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Synthesizes again, with new code if given. State stays. */
  async synth(build = this.build): Promise<void> {
    this.build = build;
    if (build) {
      within(this.dir, this.env, () => {
        const app = new App({ outdir: this.outdir, context: { cdktfJsonPath: join(this.dir, "cdktf.json") } });
        build(app);
        app.synth();
      });
    } else if (this.command) await this.run("/bin/sh", ["-c", this.command], { env: { CDKTF_OUTDIR: this.outdir } });
    else throw new Error("The project has neither a build function nor a command.");
  }

  /** Applies each stack in order, up to the first that fails. */
  async tryDeploy(options?: RunOptions): Promise<RunResult> {
    return joinResults(await eachStack(this.stacks, options, (stack, shared) => stack.tryApply(shared)));
  }

  async tryDestroy(options?: RunOptions): Promise<RunResult> {
    return joinResults(await eachStack(this.stacks.reverse(), options, (stack, shared) => stack.tryDestroy(shared)));
  }

  /** The plans of all stacks as one. */
  async tryPlan(options?: RunOptions): Promise<PlanResult> {
    const plans = await eachStack(this.stacks, options, (stack, shared) => stack.tryPlan(shared));
    return {
      ...joinResults(plans),
      empty: plans.every((plan) => plan.empty),
      changes: plans.flatMap((plan) => plan.changes),
      imports: plans.flatMap((plan) => plan.imports),
    };
  }

  /** The real cdktf-cli, on all stacks unless `stacks` names some. */
  tryCdktf(verb: "deploy" | "destroy" | "diff" | "synth", options: RunOptions & { stacks?: string[] } = {}) {
    const { stacks = verb === "diff" ? [] : ["*"], parallelism, args = [] } = options;
    const flags = [
      ...(verb === "synth" ? [] : [...stacks, "--skip-provider-lock", ...(this.build ? ["--skip-synth"] : [])]),
      ...(verb === "deploy" || verb === "destroy" ? ["--auto-approve"] : []),
      ...(parallelism ? [`--terraform-parallelism=${parallelism}`] : []),
    ];
    return this.tryRun("cdktf", [verb, ...flags, ...args], options);
  }

  /** Any program of the toolchain, such as helm or kubectl, in the project's folder. */
  tryRun(command: string, args: string[], options?: RunOptions): Promise<RunResult> {
    return this.runnerIn(this.dir)(command, args, options);
  }

  deploy(options?: RunOptions): Promise<RunResult> {
    return this.tryDeploy(options).then(orThrow);
  }

  destroy(options?: RunOptions): Promise<RunResult> {
    return this.tryDestroy(options).then(orThrow);
  }

  plan(options?: RunOptions): Promise<PlanResult> {
    return this.tryPlan(options).then(orThrow);
  }

  cdktf(...args: Parameters<Project["tryCdktf"]>): Promise<RunResult> {
    return this.tryCdktf(...args).then(orThrow);
  }

  run(command: string, args: string[], options?: RunOptions): Promise<RunResult> {
    return this.tryRun(command, args, options).then(orThrow);
  }

  /** Kills any command that still runs, and removes the folder. It destroys nothing. */
  async stop(): Promise<void> {
    this.ending.abort();
    await this.folder.remove();
  }

  private runnerIn(cwd: string, stack?: string) {
    return runner({ cwd, stack, env: this.env, timeline: this.timeline, kill: this.ending.signal });
  }
}

async function eachStack<T extends RunResult>(
  stacks: Stack[],
  options: RunOptions = {},
  action: (stack: Stack, options: RunOptions) => Promise<T>,
): Promise<T[]> {
  // A hook runs once for the whole app, not once for each stack.
  const done = new Set<unknown>();
  const on: RunOptions["on"] = options.on?.map((hook) => [
    hook[0],
    (line) => !done.has(hook) && done.add(hook) && hook[1](line),
  ]);
  const results: T[] = [];
  for (const stack of stacks) {
    results.push(await action(stack, { ...options, on }));
    if (results.at(-1)!.exitCode !== 0) break;
  }
  return results;
}

/** cdktf puts state and assets relative to the working folder, and constructs may read the environment. */
function within(dir: string, env: NodeJS.ProcessEnv, action: () => void): void {
  const replace = (target: NodeJS.ProcessEnv, values: NodeJS.ProcessEnv) => {
    for (const name of Object.keys(target)) delete target[name];
    for (const [name, value] of Object.entries(values)) if (value !== undefined) target[name] = value;
  };
  // Jest gives tests a copy of process.env, while os.homedir() reads the original: `~` must not be the contributor's.
  const targets: NodeJS.ProcessEnv[] = [process.env, runInThisContext("process.env")];
  const before = { dir: process.cwd(), envs: targets.map((target) => ({ ...target })) };
  process.chdir(dir);
  for (const target of targets) replace(target, env);
  try {
    action();
  } finally {
    targets.forEach((target, index) => replace(target, before.envs[index]));
    process.chdir(before.dir);
  }
}
