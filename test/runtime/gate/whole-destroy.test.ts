import { Evidence, extentOf } from "../../../lib/runtime/gate/whole-destroy";
import { commandOf } from "../../../lib/runtime/terraform-run";

const checkpoint = "null_resource.cluster_cluster_ready";
const PLANS = { "whole.out": true, "part.out": false };

function extent(line: string | undefined, more: Partial<Evidence> = {}, env = {}) {
  const command = line === undefined ? undefined : commandOf(["terraform", ...line.split(" ")], env);
  return extentOf({ command, checkpoint, permitted: false, planDeletes: (plan) => PLANS[plan], ...more });
}

test.each([
  ["destroy -auto-approve", "whole"],
  ["-chdir=x apply -destroy", "whole"],
  [`destroy -target=${checkpoint}`, "whole"],
  ["apply -input=false whole.out", "whole"],
  ["apply -auto-approve", "part"],
  ["apply -var-file a.tfvars", "part"],
  ["apply -parallelism 3", "part"],
  ["apply -lock-timeout 5m", "part"],
  ["apply -state-out out.tfstate", "part"],
  ["destroy -target helm_release.a", "part"],
  ["destroy -exclude=helm_release.a", "part"],
  ["apply part.out", "part"],
  ["apply -destroy part.out", "part"],
])("`%s` destroys the %s, whatever the user says", (line, expected) => {
  for (const said of [undefined, "whole", "part"] as const) expect(extent(line, { said })).toBe(expected);
});

test("a target in the environment counts", () => {
  expect(extent("destroy", {}, { TF_CLI_ARGS_destroy: "-target='helm_release.a'" })).toBe("part");
});

test.each([undefined, "apply unreadable.out"])("with the command %s, only a permit or a word tells", (line) => {
  expect(extent(line)).toBeUndefined();
  expect(extent(line, { permitted: true })).toBe("whole");
  expect(extent(line, { said: "whole" })).toBe("whole");
  expect(extent(line, { said: "part" })).toBe("part");
});

test("a deploy that replaces the permit step is no destroy", () => {
  expect(extent("apply -replace=terraform_data.permit", { permitted: true })).toBe("part");
});
