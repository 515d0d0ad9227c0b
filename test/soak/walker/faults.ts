/** What goes wrong while a command runs. */
import { setTimeout as sleep } from "node:timers/promises";
import type { DoorRequest, RunResult } from "../../sandbox";
import type { Command } from "./commands";
import { codeOf } from "./model";
import type { World } from "./world";

/** Runs the command once. The fault is over when it returns, and may not have struck if the run was short. */
type Fault = (world: World, command: Command) => Promise<RunResult>;

const PROGRESS = /: (Creating|Modifying|Destroying)\.\.\./;

export function runWithFault(world: World, command: Command): Promise<RunResult> {
  const faults = [cutOff("Ctrl-C"), cutOff("kill"), cutOff("outage"), badGateway, badGateway, otherSynth];
  return world.dice.pick(faults)(world, command);
}

function cutOff(how: "Ctrl-C" | "kill" | "outage"): Fault {
  return async ({ site, dice, note }, command) => {
    const [stop, { door }] = [new AbortController(), site.kube];
    let lines = 1 + dice.below(6);
    const delay = dice.below(900);
    const onLine = async (line: string) => {
      if (!PROGRESS.test(line) || --lines !== 0) return;
      note(`${how} ${delay} ms after ${line}`);
      // The moment is part of the fault, and nothing is waited for.
      await sleep(delay);
      if (how === "outage") await door.close();
      // The program would sit out an outage, so its user gives up too.
      stop.abort();
    };
    return command.run({ onLine, [how === "kill" ? "kill" : "signal"]: stop.signal }).finally(() => door.open());
  };
}

/** Most requests are for discovery, so the others get a draw of their own. `among` is about how many a run makes. */
const REQUESTS: { among: number; matches: (request: DoorRequest) => boolean }[] = [
  { among: 100, matches: () => true },
  { among: 8, matches: ({ method }) => method !== "GET" },
  { among: 12, matches: ({ path }) => path.includes("/secrets") },
  { among: 6, matches: ({ path }) => path.includes("/configmaps") },
  { among: 30, matches: ({ userAgent }) => userAgent === "kube-lifecycle" },
];

const badGateway: Fault = ({ site, dice, note }, command) => {
  const { door } = site.kube;
  const { among, matches } = dice.pick(REQUESTS);
  let passing = dice.below(among);
  door.intercept = (request) => {
    if (request.userAgent === "sandbox" || !matches(request) || passing-- !== 0) return undefined;
    note(`502 for ${request.method} ${request.path} from ${request.userAgent.split(" ")[0]}`);
    return 502;
  };
  return command.run().finally(() => (door.intercept = undefined));
};

/** Somebody synthesizes another branch into the folder, after each stack's plan has been made. */
const otherSynth: Fault = ({ app, author, dice, note }, command) => {
  const [ours, other] = [codeOf(author.model, app), codeOf(author.otherBranch(), app)];
  const moment = 1 + dice.below(3);
  let lines = moment;
  const strike = (when: string) => {
    lines = 0;
    note(`another branch is synthesized after ${when}`);
    return app.write(other);
  };
  const putBack = () => {
    lines = moment;
    return app.write(ours);
  };
  const onLine = (line: string) => PROGRESS.test(line) && --lines === 0 && strike(line);
  return command.run({ beforePlan: putBack, afterPlan: () => strike("the plan"), onLine }).finally(putBack);
};
