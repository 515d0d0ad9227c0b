/** Terraform tells a provisioner nothing about the command that it runs in, so this asks the operating system. */
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename } from "node:path";

/** Version managers and the Helm provider put a few processes in between. */
const MAX_DEPTH = 4;
/** The flags of `apply` whose value may be the next argument. */
const TAKES_VALUE = /^--?(backup|lock-timeout|parallelism|replace|state(-out)?|(target|exclude|var)(-file)?)$/;

interface Process {
  readonly pid: number;
  readonly parent: number;
  /** With the host and the time of its start, so that no other process has it. */
  readonly id: string;
  readonly args: string[];
}

export interface Command {
  readonly mode: "destroy" | "apply" | "saved plan";
  /** The saved plan's path. */
  readonly plan?: string;
  /** The arguments that limit it to a part of the stack. */
  readonly targets: string[];
}

/** Undefined if it has ended, and on Windows. */
export function processOf(pid: number): Process | undefined {
  const found = (parent: string, start: string, args: string[]): Process => ({
    pid,
    args,
    parent: Number(parent),
    id: `${hostname()}/${pid}/${start}`,
  });
  try {
    if (existsSync("/proc/self/stat")) {
      const [state, ...stat] = readFileSync(`/proc/${pid}/stat`, "utf8")
        .replace(/^.*\) /s, "")
        .split(" ");
      const args = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").filter(Boolean);
      return state === "Z" ? undefined : found(stat[0], stat[18], args);
    }
    const options = { encoding: "utf8", env: { ...process.env, LC_ALL: "C" }, stdio: "pipe" } as const;
    const words = execFileSync("ps", ["-ww", "-o", "ppid=,lstart=,args=", "-p", String(pid)], options)
      .trim()
      .split(/\s+/);
    return found(words[0], words.slice(1, 6).join("-"), words.slice(6));
  } catch {
    return undefined;
  }
}

/** Whether a process still runs. Undefined if it is on another machine. */
export function isRunning(id: string): boolean | undefined {
  const [host, pid] = id.split("/");
  return host === hostname() ? processOf(Number(pid))?.id === id : undefined;
}

export function terraformProcess(): Process | undefined {
  let current = processOf(process.ppid);
  for (let depth = 0; current && depth < MAX_DEPTH; depth++) {
    if (/^(terraform|tofu)(?!-provider)/.test(basename(current.args[0] ?? ""))) return current;
    current = processOf(current.parent);
  }
  return undefined;
}

export function commandOf([, ...args]: string[], env: NodeJS.ProcessEnv = process.env): Command {
  const at = args.findIndex((argument) => !argument.startsWith("-"));
  const more = `${env.TF_CLI_ARGS ?? ""} ${env[`TF_CLI_ARGS_${args[at]}`] ?? ""}`.split(/[\s"']+/).filter(Boolean);
  const rest = [...more, ...args.slice(at + 1)];
  const targets = rest.flatMap((argument, index) => {
    const [, flag, value = rest[index + 1]] = /^--?((?:target|exclude)(?:-file)?)(?:=(.*))?$/s.exec(argument) ?? [];
    return flag ? `${flag} ${value}` : [];
  });
  const destroys = args[at] === "destroy" || rest.some((argument) => /^--?destroy(=true)?$/.test(argument));
  const namesPlan = !rest.at(-1)?.startsWith("-") && !TAKES_VALUE.test(rest.at(-2) ?? "");
  // Terraform ignores `-destroy` beside a saved plan.
  if (args[at] !== "destroy" && rest.length > 0 && namesPlan) return { mode: "saved plan", plan: rest.at(-1), targets };
  return { mode: destroys ? "destroy" : "apply", targets: targets.sort() };
}
