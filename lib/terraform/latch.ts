import { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { addLifecycle } from "./lifecycle";
import { after } from "./refer";
import { TerraformData } from "./terraform-data";
import { raw, text } from "./text";

interface LatchProps {
  /** Undefined where the code no longer says. */
  readonly on: boolean | undefined;
  /** What has the setting. The latch changes only once that has. */
  readonly resource: TerraformResource;
  readonly refusal: string;
}

/** Remembers that a setting is on, and refuses the plan in which it leaves the code without having been turned off. */
export function latch(scope: Construct, id: string, { on, resource, refusal }: LatchProps): void {
  const memory = after([resource], new TerraformData(scope, id, { input: on ?? false }));
  if (on !== undefined) return;
  const postcondition = [{ condition: raw("!self.input"), errorMessage: text(refusal) }];
  addLifecycle(memory, { ignoreChanges: ["input"], postcondition });
}
