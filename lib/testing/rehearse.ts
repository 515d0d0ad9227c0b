import { fork } from "node:child_process";
import { once } from "node:events";
import { App } from "cdktf";
import type { RehearsalOptions, RehearsalReport } from "../protocol/rehearsal";
import { packagePath } from "../terraform/shared";
import { Order } from "./order";

/** The outcome of `rehearse`. */
export interface Rehearsal extends RehearsalReport {
  /** The verdict, as the command prints it. */
  readonly text: string;
  /** Pass it to the order matchers, and they judge what happened instead of what the graph allows. */
  readonly order: Order;
}

/**
 * Deploys and destroys a copy of an app in a sandbox, as `kube-lifecycle rehearse` does. Takes a folder that `cdktf synth`
 * wrote, or an app, which it synthesizes: make that with `Testing.app()`, so that your `cdktf.out` stays as it is. A failure is in the result. It throws if the app is refused, or the sandbox cannot start.
 */
export async function rehearse(app: App | string, options: RehearsalOptions = {}): Promise<Rehearsal> {
  if (typeof app !== "string") app.synth();
  const directory = typeof app === "string" ? app : app.outdir;
  // In a process of its own, the sandbox meets none of a test's mocks and fake timers.
  const child = fork(packagePath("dist/program/rehearsal.cjs"), {
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let problem = "";
  let answer: { report: RehearsalReport; text: string } | undefined;
  child.stderr!.on("data", (chunk) => (problem += chunk));
  // Parsed again, so that its arrays are those of the test's own realm.
  child.on("message", (message) => (answer = JSON.parse(JSON.stringify(message))));
  child.send({ directory, options });
  await once(child, "close");
  if (!answer) throw new Error(problem.trim() || "The rehearsal was interrupted.");
  return { ...answer.report, text: answer.text, order: Order._rehearsed(directory, answer.report.phases) };
}
