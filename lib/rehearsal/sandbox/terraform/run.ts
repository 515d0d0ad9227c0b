import { startProcess } from "../support/process";
import type { Timeline } from "../support/timeline";

export interface RunOptions {
  /** Laid over the project's environment. Undefined removes a variable. */
  readonly env?: Record<string, string | undefined>;
  readonly parallelism?: number;
  /** Further arguments, such as `-target=…`. */
  readonly args?: string[];
  readonly onLine?: (line: string) => unknown;
  /** Each action runs once, at the first line that matches. */
  readonly on?: [RegExp, (line: string) => unknown][];
  /** Sends SIGINT at the first line that matches. */
  readonly interruptOn?: RegExp;
  /** Sends SIGINT when aborted. */
  readonly signal?: AbortSignal;
  /** Kills Terraform and its children when aborted. */
  readonly kill?: AbortSignal;
}

export interface RunResult {
  readonly exitCode: number;
  /** Both streams. */
  readonly output: string;
  readonly stdout: string;
  /** The output on one line, because Terraform wraps its errors. */
  readonly text: string;
}

export class RunError extends Error {
  constructor(readonly result: RunResult) {
    super(`The command ended with exit code ${result.exitCode}:\n${result.output.slice(-8000)}`);
  }
}

export function orThrow<T extends RunResult>(result: T): T {
  if (result.exitCode !== 0) throw new RunError(result);
  return result;
}

/** Runs commands in one folder, and puts Terraform's progress on the timeline. */
export type Runner = (command: string, args: string[], options?: RunOptions) => Promise<RunResult>;

const EVENTS: Record<string, string> = {
  "Creating...": "creating",
  "Creation complete": "created",
  "Modifying...": "modifying",
  "Modifications complete": "modified",
  "Destroying...": "destroying",
  "Destruction complete": "destroyed",
  "Importing...": "importing",
  "Import complete": "imported",
};
// cdktf puts the stack's name and at least two spaces before Terraform's lines.
const PROGRESS = new RegExp(
  `^(?:\\S* {2,})?([\\w.-]+(?:\\[.*\\][\\w.-]*)?)(?: \\(deposed object \\w+\\))?: (${Object.keys(EVENTS).join("|")})`,
);

interface RunnerOptions {
  readonly cwd: string;
  readonly env: RunOptions["env"];
  readonly timeline: Timeline;
  readonly stack?: string;
  readonly kill: AbortSignal;
}

export function runner({ cwd, env, timeline, stack, kill }: RunnerOptions): Runner {
  return async (command, args, options = {}) => {
    const interrupt = () => child.signal("SIGINT");
    const waiting = new Set(options.on);
    if (options.interruptOn) waiting.add([options.interruptOn, interrupt]);
    const failures: unknown[] = [];
    const hooks = new Set<Promise<unknown>>();
    // After a failed hook, Terraform might wait for ever on what the hook was to do.
    const call = (hook: (line: string) => unknown, line: string) =>
      hooks.add(
        (async () => hook(line))().catch((error) => {
          failures.push(error);
          return child.stop();
        }),
      );

    const onLine = (line: string) => {
      if (process.env.SANDBOX_VERBOSE) process.stderr.write(`${line}\n`);
      const [, address, progress] = PROGRESS.exec(line) ?? [];
      if (progress) timeline.record(`${EVENTS[progress]} ${address}`, { stack, line });
      if (options.onLine) call(options.onLine, line);
      for (const hook of waiting) if (line.search(hook[0]) >= 0 && waiting.delete(hook)) call(hook[1], line);
    };
    const child = startProcess(command, args, { cwd, env: { ...env, ...options.env }, onLine });
    options.signal?.addEventListener("abort", interrupt);
    if (options.signal?.aborted) interrupt();
    for (const one of [kill, options.kill]) one?.addEventListener("abort", child.stop);
    if (options.kill?.aborted) void child.stop();
    const exitCode = await child.exited;
    for (const one of [kill, options.kill]) one?.removeEventListener("abort", child.stop);
    options.signal?.removeEventListener("abort", interrupt);
    await Promise.all(hooks);
    if (failures.length > 0) throw failures[0];
    const { output, stdout } = child;
    return { exitCode, output, stdout, text: output.replace(/[\s│╷╵]+/g, " ") };
  };
}

/** Several commands as one. The last one's exit code counts. */
export function joinResults(results: RunResult[]): RunResult {
  const join = (key: "output" | "stdout" | "text") => results.map((result) => result[key]).join("");
  return {
    exitCode: results.at(-1)?.exitCode ?? 0,
    output: join("output"),
    stdout: join("stdout"),
    text: join("text"),
  };
}
