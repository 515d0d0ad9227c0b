/** The rehearsal's own process: `kube-lifecycle rehearse`, or the child of `rehearse()` in a test. */
import { once } from "node:events";
import { readAssembly } from "../inspect/assembly";
import { HELP, readCommand } from "./command";
import { rehearse } from "./rehearse";
import { toText } from "./report/text";
import { endEverything } from "./sandbox/support/process";
import { checked } from "./settings";

let ending = false;
/** For Ctrl-C, which after --keep ends a rehearsal that has its verdict. */
let exitCode = 130;
const write = (stream: NodeJS.WriteStream, text: string) => void (ending || stream.write(`${text}\n`));
const say = (line: string) => write(process.stderr, line);

/** The stand-ins live in this process, and may fail in any way while their programs are killed. */
async function end(code: number): Promise<void> {
  if (ending) return;
  ending = true;
  await endEverything();
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
}

async function forCommand(args: string[]): Promise<void> {
  const command = readCommand(args, process.cwd());
  if (!command) return (write(process.stdout, HELP), end(0));
  const { report, world } = await rehearse({ ...command, say });
  write(process.stdout, command.json ? JSON.stringify(report, undefined, 2) : `\n${toText(report)}`);
  exitCode = report.passed ? 0 : 1;
  const kubeconfig = command.keep && world.writeKubeconfig();
  if (kubeconfig)
    return say(`\nNothing was destroyed, and the sandbox runs until Ctrl-C.\nexport KUBECONFIG=${kubeconfig}`);
  return end(exitCode);
}

async function forTest(): Promise<void> {
  process.on("disconnect", () => end(130));
  const [{ directory, options }] = await once(process, "message");
  const { report } = await rehearse({
    sources: readAssembly(directory),
    options: checked(options, process.cwd()),
    say: () => {},
  });
  process.send!({ report, text: toText(report) }, () => end(0));
}

function fail(error: any): void {
  say(`kube-lifecycle: ${error instanceof TypeError ? error.stack : (error?.message ?? error)}`);
  void end(2);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => end(exitCode));
process.on("uncaughtException", fail);
(process.argv[2] === "rehearse" ? forCommand(process.argv.slice(3)) : forTest()).catch(fail);
