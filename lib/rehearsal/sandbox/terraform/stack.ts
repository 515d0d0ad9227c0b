import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parsePlan, type PlanResult } from "./plan";
import { orThrow, type Runner, type RunOptions, type RunResult } from "./run";

/** Terraform on one synthesized stack. Each `tryX` returns a failure, where `x` throws it. */
export class Stack {
  private initializedFor?: string;

  constructor(
    readonly name: string,
    readonly dir: string,
    private readonly runner: Runner,
  ) {}

  /** The synthesized configuration. */
  get config(): any {
    return JSON.parse(readFileSync(join(this.dir, "cdk.tf.json"), "utf8"));
  }

  /** The state file, or undefined before the first apply. */
  get state(): any {
    const path = this.config.terraform.backend.local.path;
    const text = existsSync(path) && readFileSync(path, "utf8");
    return text ? JSON.parse(text) : undefined;
  }

  /** Any Terraform command, after `init` if that is due. */
  async tryRun(args: string[], options: RunOptions = {}): Promise<RunResult> {
    const { terraform, module } = this.config;
    // Providers can also be needed by a resource that has no provider block.
    const key = JSON.stringify([terraform, module, Object.keys(this.config.resource ?? {})]);
    if (key !== this.initializedFor || !existsSync(join(this.dir, ".terraform"))) {
      const init = await this.runner("terraform", ["init", "-input=false", "-no-color"], { env: options.env });
      if (init.exitCode !== 0) return init;
      this.initializedFor = key;
    }
    const parallelism = options.parallelism ? [`-parallelism=${options.parallelism}`] : [];
    return this.runner("terraform", [...args, ...parallelism, ...(options.args ?? [])], options);
  }

  async tryPlan(options?: RunOptions): Promise<PlanResult> {
    return parsePlan(await this.tryRun(["plan", "-input=false", "-no-color", "-detailed-exitcode"], options));
  }

  tryApply(options?: RunOptions): Promise<RunResult> {
    return this.tryRun(["apply", "-input=false", "-no-color", "-auto-approve"], options);
  }

  tryDestroy(options?: RunOptions): Promise<RunResult> {
    return this.tryRun(["destroy", "-input=false", "-no-color", "-auto-approve"], options);
  }

  tryValidate(options?: RunOptions): Promise<RunResult> {
    return this.tryRun(["validate", "-no-color"], options);
  }

  run(args: string[], options?: RunOptions): Promise<RunResult> {
    return this.tryRun(args, options).then(orThrow);
  }

  plan(options?: RunOptions): Promise<PlanResult> {
    return this.tryPlan(options).then(orThrow);
  }

  apply(options?: RunOptions): Promise<RunResult> {
    return this.tryApply(options).then(orThrow);
  }

  destroy(options?: RunOptions): Promise<RunResult> {
    return this.tryDestroy(options).then(orThrow);
  }

  validate(options?: RunOptions): Promise<RunResult> {
    return this.tryValidate(options).then(orThrow);
  }

  async stateList(): Promise<string[]> {
    return this.state ? (await this.run(["state", "list"])).stdout.split("\n").filter(Boolean) : [];
  }

  /** The value of each output, by name. */
  async output(): Promise<Record<string, any>> {
    const outputs = Object.entries<any>(this.state?.outputs ?? {});
    return Object.fromEntries(outputs.map(([name, { value }]) => [name, value]));
  }

  /** Terraform's own graph, in DOT. */
  async graph(options?: RunOptions): Promise<string> {
    return (await this.run(["graph"], options)).stdout;
  }
}
