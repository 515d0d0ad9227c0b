import { TerraformResource } from "cdktf";
import { IConstruct } from "constructs";
import { describe } from "../util/errors";
import { addLifecycle } from "./lifecycle";
import { TerraformData } from "./terraform-data";
import { hcl, text } from "./text";

/** Refuses to plan the resource unless the condition holds. */
export function requireBeforePlan(
  resource: TerraformResource,
  subject: IConstruct,
  condition: string,
  problem: string,
  remedy: string,
): void {
  addLifecycle(resource, { precondition: [{ condition, errorMessage: text(describe(subject, problem, remedy)) }] });
}

/** Refuses a plan after which the condition, which may name `self`, would not hold. */
export function requireAfterPlan(
  resource: TerraformResource,
  subject: IConstruct,
  condition: string,
  problem: string,
  remedy: string,
): void {
  addLifecycle(resource, { postcondition: [{ condition, errorMessage: text(describe(subject, problem, remedy)) }] });
}

/** Has a record keep its first input, and refuses a plan that would give it another, unless `allowed` holds. */
export function keepFirstInput(
  record: TerraformData,
  subject: IConstruct,
  problem: string,
  remedy: string,
  allowed?: string,
): void {
  const same = hcl`self.input == ${record.attributes.input}`;
  addLifecycle(record, { ignoreChanges: ["input"] });
  requireAfterPlan(record, subject, allowed ? hcl`${allowed} || ${same}` : same, problem, remedy);
}
