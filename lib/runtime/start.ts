import type { ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import crossSpawn from "cross-spawn";
import { Failure } from "./errors";

/**
 * Starts a program of the user's, such as a credential plugin. On Windows that is often a `.cmd` file, which only cmd.exe
 * can run. cross-spawn finds it, and quotes each argument so that cmd.exe takes none of it for a command.
 */
export function start(
  command: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): ChildProcessByStdio<null, Readable, Readable> {
  try {
    return (crossSpawn as typeof spawn)(command, args, { env, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    // Node's own message would quote the argument, which may be secret.
    throw new Failure(
      `"${command}" cannot be started with these arguments.`,
      "Remove any NUL character from them and from its environment. A .cmd or .bat file cannot take a line break either.",
    );
  }
}
