/** The ways in which a team deploys. */
import { joinResults, type RunOptions, type RunResult, type Stack } from "../../sandbox";
import type { World } from "./world";

export interface Attempt extends RunOptions {
  /** Runs before each stack's plan. */
  readonly beforePlan?: () => Promise<void>;
  /** Runs between a saved plan and its apply. */
  readonly afterPlan?: () => Promise<void>;
}

export interface Command {
  readonly name: string;
  /** It leaves out part of the code, so a plain deploy must follow. */
  readonly partial?: boolean;
  /** It takes Terraform's state for true. */
  readonly trustsState?: boolean;
  run(attempt?: Attempt): Promise<RunResult>;
}

export function plainDeploy(world: World): Command {
  return { name: "apply", run: inEachStack(world, (stack, attempt) => stack.tryApply(attempt)) };
}

export function randomCommand(world: World): Command {
  return world.dice.pick([plainDeploy, plainDeploy, withoutRefresh, withoutRefresh, savedPlan, targeted])(world);
}

function withoutRefresh(world: World): Command {
  const run = inEachStack(world, (stack, attempt) => stack.tryApply({ ...attempt, args: ["-refresh=false"] }));
  return { name: "apply -refresh=false", trustsState: true, run };
}

function savedPlan(world: World): Command {
  const file = `${world.app.project.dir}/saved.tfplan`;
  const run = inEachStack(world, async (stack, attempt) => {
    const plan = await stack.tryRun(["plan", "-input=false", "-no-color", `-out=${file}`], attempt);
    if (plan.exitCode !== 0) return plan;
    await attempt.afterPlan?.();
    return stack.tryRun(["apply", "-input=false", "-no-color", file], attempt);
  });
  return { name: "plan -out, and apply of that plan", run };
}

/** Of one release, which may have left the code. */
function targeted({ app, dice }: World): Command {
  const targets = app.project.stacks.flatMap((stack) => {
    const inCode = Object.keys(stack.config.resource?.helm_release ?? {});
    const inState = (stack.state?.resources ?? []).flatMap(({ type, name }) => (type === "helm_release" ? name : []));
    return [...new Set([...inCode, ...inState])].map((name) => ({ stack, flag: `-target=helm_release.${name}` }));
  });
  const { stack, flag } = dice.pick(targets);
  return { name: `apply ${flag}`, partial: true, run: (attempt) => stack.tryApply({ ...attempt, args: [flag] }) };
}

/** In order, up to the first that fails. */
function inEachStack({ app }: World, action: (stack: Stack, attempt: Attempt) => Promise<RunResult>): Command["run"] {
  return async (attempt = {}) => {
    const results: RunResult[] = [];
    for (const stack of app.project.stacks) {
      await attempt.beforePlan?.();
      results.push(await action(stack, attempt));
      if (results.at(-1)!.exitCode !== 0) break;
    }
    return joinResults(results);
  };
}
