import { isWholeDestroy } from "../../../lib/runtime/gate/whole-destroy";
import { commandOf } from "../../../lib/runtime/terraform-run";

const run = (line: string, env = {}) => ({ command: commandOf(["terraform", ...line.split(" ")], env) });
const CHECKPOINT = "destroy -target=null_resource.cluster_cluster_ready";

test.each([
  ["destroy -auto-approve", undefined, true],
  ["-chdir=x apply -destroy", undefined, true],
  ["apply -auto-approve", "destroy", false],
  ["apply -var-file a.tfvars", "destroy", false],
  ["apply -parallelism 3", "destroy", false],
  ["apply -lock-timeout 5m", "destroy", false],
  ["apply -state-out out.tfstate", "destroy", false],
  ["destroy -target helm_release.a", "destroy", undefined],
  ["destroy -exclude=helm_release.a", "destroy", undefined],
  ["apply plan.out", "destroy", undefined],
  ["apply plan.out", undefined, undefined],
  ["apply -input=false plan.out", "apply plan.out", true],
  [CHECKPOINT, undefined, undefined],
  [CHECKPOINT, CHECKPOINT, true],
])("`%s` after a permit from `%s` is a whole destroy: %s", (line, permit, expected) => {
  expect(isWholeDestroy({ run: run(line), permit: permit ? run(permit) : undefined })).toBe(expected);
});

test("a target in the environment counts", () => {
  expect(isWholeDestroy({ run: run("destroy", { TF_CLI_ARGS_destroy: "-target='helm_release.a'" }) })).toBeUndefined();
});

test.each([
  ["apply plan.out", true],
  [CHECKPOINT, true],
  ["destroy -target=helm_release.a", undefined],
])("on the first release's state, with the seal gone, `%s` is one: %s", (line, expected) => {
  expect(isWholeDestroy({ run: run(line), sealRemoved: true })).toBe(expected);
});
