/** The resources of a `LiveValue`: a step that waits for a field, and a data source that reads it. */
import { TerraformDataSource, TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { Segment } from "../model/segment";
import { TargetInput } from "../protocol/patch-input";
import { LOOK } from "../protocol/release-input";
import { attributeOf } from "../terraform/refer";
import { hcl, raw, text } from "../terraform/text";
import { Look } from "./look";
import { ProgramStep } from "./step";

interface LiveValueSpec {
  readonly target: TargetInput;
  /** As the user wrote `path`. */
  readonly field: string;
  readonly path: string[];
  readonly timeoutSeconds?: number;
}

/** Returns a token for the value, which other stacks can use too. */
export function liveValue(scope: Construct, segment: Segment, spec: LiveValueSpec): string {
  const { target, field, path, timeoutSeconds } = spec;
  const subject = scope.node.path;
  const wait = new ProgramStep(scope, "wait", {
    ...{ cluster: segment.chain.cluster, command: "probe", when: "create", feature: "A LiveValue", timeoutSeconds },
    input: { subject, checks: [{ type: "object", ...target, field: path }] },
    // A repair may be what brings the object back, so the read must wait for it.
    rerunOn: [target, path, Look.of(segment).value(LOOK.repair)],
  });

  // A list, as the data source for one object fails if that has gone, even in a destroy.
  const read = new TerraformDataSource(scope, "read", { terraformResourceType: "kubernetes_resources" });
  read.node.addDependency(wait);
  const valueIn = (objects: string): string =>
    hcl`try(${path.reduce((parent, step) => hcl`${parent}[${step}]`, hcl`${objects}[0]`)}, null)`;
  const problem =
    `[${subject}] ${target.kind} ${target.name} has gone, or has no ${field} now. ` +
    "Run `kube-lifecycle repair`, and deploy again: that creates it again, and waits for the value.";
  const settings = {
    api_version: text(target.apiVersion),
    kind: text(target.kind),
    namespace: text(target.namespace ?? "default"),
    field_selector: text(`metadata.name=${target.name}`),
    lifecycle: {
      postcondition: [{ condition: hcl`${valueIn(raw("self.objects"))} != null`, error_message: text(problem) }],
    },
  };
  for (const [key, value] of Object.entries(settings)) read.addOverride(key, value);
  return new TerraformLocal(scope, "value", valueIn(attributeOf(read, "objects"))).asString;
}
