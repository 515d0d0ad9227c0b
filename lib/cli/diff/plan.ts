/** A stack's plan, as `terraform show -json` prints it. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { valuesAt } from "../../inspect/json";
import { Stack } from "../../inspect/model";
import { stringsIn } from "../../protocol/json";
import { templateReferences } from "../../terraform/references";
import { terraform } from "../programs";
import { outline, valueOf } from "./expression";

/** Stands where a value is known only at apply. */
export const UNKNOWN = Symbol("unknown");

type Values = Record<string, unknown>;

interface PlanJson {
  readonly variables?: Record<string, { value: unknown }>;
  readonly prior_state?: { values?: { root_module?: { resources?: { address: string; values: Values }[] } } };
  readonly resource_changes?: {
    address: string;
    mode: string;
    type: string;
    change: Record<"before" | "after" | "after_unknown" | "before_sensitive" | "after_sensitive", Values | null> & {
      actions: string[];
    };
  }[];
}

/** One instance of a resource or a data source. */
export interface Instance {
  readonly address: string;
  /** The address without the instance's key. */
  readonly block: string;
  readonly type: string;
  /** Those of `create`, `update` and `delete` that are planned. */
  readonly actions: string[];
  readonly before?: Values;
  readonly after?: Values;
  /** These have the shape of the values, with `true` for what is sensitive. */
  readonly sensitive: Record<"before" | "after", unknown>;
}

export class Plan {
  /** It takes no lock, so that it needs no write access and holds up no deploy. */
  static make(stack: Stack, args: string[]): Plan {
    const folder = mkdtempSync(join(tmpdir(), "kube-lifecycle-plan-"));
    // Terraform gets the signal too, and this process must live to remove the plan, which holds secrets.
    const outlive = (): void => {};
    process.once("SIGINT", outlive).once("SIGTERM", outlive);
    try {
      const file = join(folder, "plan");
      terraform(stack, "plan", "plan", "-input=false", "-no-color", "-lock=false", `-out=${file}`, ...args);
      return Plan.read(stack, file);
    } finally {
      rmSync(folder, { recursive: true, force: true });
      process.off("SIGINT", outlive).off("SIGTERM", outlive);
    }
  }

  static read(stack: Stack, file: string): Plan {
    return new Plan(stack, JSON.parse(terraform(stack, "read the plan of", "show", "-json", "-no-color", file)));
  }

  readonly instances: Instance[];
  private readonly values = new Map<string, unknown>();

  constructor(
    readonly stack: Stack,
    private readonly json: PlanJson,
  ) {
    this.instances = (json.resource_changes ?? []).map(({ address, type, change }) => ({
      address,
      type,
      block: address.replace(/\[(\d+|"(\\.|[^"\\])*")\]$/, ""),
      actions: change.actions.filter((action) => ["create", "update", "delete"].includes(action)),
      before: change.before ?? undefined,
      after: (withUnknown(change.after, change.after_unknown) as Values) ?? undefined,
      sensitive: { before: change.before_sensitive, after: change.after_sensitive },
    }));
    for (const { address, values } of json.prior_state?.values?.root_module?.resources ?? [])
      this.values.set(address, values);
    for (const { address, after } of this.instances) this.values.set(address, after);
  }

  /** What a resource or a data source has after the apply, with `UNKNOWN` in it. */
  valuesOf(address: string): unknown {
    return this.values.get(address);
  }

  /** Whether a template may give a secret. Where a plan does not say, as for locals, it may. */
  readonly isSensitive = (source: string): boolean =>
    /\bsensitive\(/.test(source) ||
    templateReferences(source).some(([root, name, attribute]) => {
      if (root === "var") return valuesAt(this.stack.config, `variable.${name}.sensitive`).includes(true);
      const instance = this.instances.find(({ address }) => address === `${root}.${name}`);
      return instance && attribute ? isMarked(child(instance.sensitive.after, attribute)) : root !== "path";
    });

  /** The value of a reference, if all of it is known. A plan has no outputs of modules. */
  readonly lookUp = (steps: string[]): unknown => {
    const [root, name] = steps;
    const length = root === "data" ? 3 : 2;
    const start =
      root === "var"
        ? this.json.variables?.[name]?.value
        : root === "local"
          ? valueOf(outline(valuesAt(this.stack.config, "locals").map((all) => child(all, name))[0], this.lookUp))
          : this.valuesOf(steps.slice(0, length).join("."));
    const value = steps.slice(length).reduce(child, start);
    return isKnown(value) ? value : undefined;
  };
}

/** Every part of an unknown value is unknown, and every part of what is marked `true` is marked. */
export function child(parent: unknown, key: string | number): unknown {
  if (parent === UNKNOWN || parent === true) return parent;
  return typeof parent === "object" && parent !== null ? (parent as Values)[key] : undefined;
}

export function isMarked(marks: unknown): boolean {
  return stringsIn(marks).includes("true");
}

export function isKnown(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isKnown) : value !== UNKNOWN;
}

function withUnknown(value: unknown, unknown: unknown): unknown {
  if (unknown === true) return UNKNOWN;
  if (typeof value !== "object" || !value || typeof unknown !== "object" || !unknown) return value;
  const filled = Object.entries(unknown).map(([key, marks]) => [key, withUnknown(child(value, key), marks)]);
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, Object.fromEntries(filled));
}
