/**
 * Terraform's commands are nearly all that a scenario costs, so independent tests share them. Each test is a story of its
 * own, with construct IDs and objects of its own. When every story waits for a command, one command runs for all that
 * asked for it, on the code of all stories together. So no command runs while a story looks at the cluster.
 */
import type { ClusterOptions } from "cdktf-kube-lifecycle";
import { orThrow, type PlanResult, type Project, type RunOptions, type RunResult } from "../../sandbox";
import type { Deployment, Edit, Site } from "./site";

/** What runs next, if the stories ask for different things. A retry is the deploy after a story's failed one. */
const ORDER = ["plan", "retry", "fail", "deploy", "last", "destroy"] as const;
type Verb = (typeof ORDER)[number];

interface Request {
  readonly share: Share;
  readonly verb: Verb;
  readonly edit?: Edit;
  readonly on?: RunOptions["on"];
  readonly settle: (result: Promise<RunResult | undefined>) => void;
}

/** One story's part of the app. */
export class Share {
  /** Its last code that was deployed, which stays in the app while others deploy. */
  deployed?: Edit;
  private hasFailed = false;

  constructor(private readonly shared: SharedApp) {}

  get project(): Project {
    return this.shared.app.project;
  }

  /** The output of every command so far. */
  get printed(): string {
    return this.shared.printed;
  }

  deploy(edit: Edit, { on }: Pick<RunOptions, "on"> = {}): Promise<RunResult> {
    return this.ask(this.hasFailed ? "retry" : "deploy", edit, on);
  }

  /** Others may fail in the same deploy, so look for this story's own error. */
  failToDeploy(edit: Edit): Promise<RunResult> {
    return this.ask("fail", edit);
  }

  plan(): Promise<PlanResult> {
    return this.ask("plan");
  }

  /** Waits until the other stories have nothing more to deploy. */
  last(): Promise<void> {
    return this.ask("last");
  }

  destroy(): Promise<RunResult> {
    return this.ask("destroy");
  }

  private ask<T>(verb: Verb, edit?: Edit, on?: RunOptions["on"]): Promise<T> {
    this.hasFailed = verb === "fail";
    return new Promise((settle) => this.shared.add({ share: this, verb, edit, on, settle } as Request));
  }
}

class SharedApp {
  printed = "";
  private readonly shares: Share[] = [];
  private requests: Request[] = [];
  private unfinished = 0;

  constructor(readonly app: Deployment) {}

  async play(story: Story): Promise<void> {
    const share = new Share(this);
    this.shares.push(share);
    this.unfinished++;
    // Every story is counted before the first one asks.
    await Promise.resolve();
    try {
      await story(share);
    } finally {
      this.unfinished--;
      this.advance();
    }
  }

  add(request: Request): void {
    this.requests.push(request);
    this.advance();
  }

  private advance(): void {
    if (this.requests.length === 0 || this.requests.length < this.unfinished) return;
    const next = ORDER.find((verb) => this.requests.some((request) => request.verb === verb))!;
    const joins = ({ verb }: Request) => verb === next || (next === "retry" && verb === "deploy");
    const round = this.requests.filter(joins);
    this.requests = this.requests.filter((request) => !joins(request));
    const result = next === "last" ? Promise.resolve(undefined) : this.run(next, round);
    for (const { settle } of round) settle(result);
  }

  private async run(verb: Verb, round: Request[]): Promise<RunResult> {
    const { app, shares } = this;
    const edits = shares.map((share) => round.find((request) => request.share === share)?.edit ?? share.deployed);
    await app.write((code) => edits.forEach((edit) => edit?.(code)));
    const command = verb === "plan" ? "tryPlan" : verb === "destroy" ? "tryDestroy" : "tryDeploy";
    const result = await app.project[command]({ on: round.flatMap(({ on }) => on ?? []) });
    this.printed += result.output;
    if (verb === "fail") {
      if (result.exitCode !== 1) throw new Error(`The deploy was to fail:\n${result.output.slice(-8000)}`);
      return result;
    }
    orThrow(result);
    shares.forEach((share, index) => (share.deployed = verb === "destroy" ? undefined : edits[index]));
    return result;
  }
}

type Story = (app: Share) => Promise<unknown>;

/** Returns a stand-in for `test`. The stories that it declares run together, before the first of them is reported. */
export function useStories(site: () => Site, options?: ClusterOptions): (title: string, story: Story) => void {
  const stories: Story[] = [];
  let outcomes: Promise<void>[];
  beforeAll(async () => {
    const shared = new SharedApp(await site().app(options));
    outcomes = stories.map((story) => shared.play(story));
    await Promise.allSettled(outcomes);
  });
  return (title, story) => {
    const index = stories.push(story) - 1;
    test(title, () => outcomes[index]);
  };
}
