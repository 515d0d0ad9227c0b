/** The resources of a `Patch`. Its values are no attribute of any, so that a change replaces nothing. */
import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { Lazy, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { Segment } from "../model/segment";
import { PATCH_KEY, PatchInput, TargetInput } from "../protocol/patch-input";
import { hcl, json, raw } from "../terraform/text";
import { shortHash } from "../util/names";
import { hasToken, tokensIn, withoutTokens } from "../util/tokens";
import { isPlanned } from "./fingerprint";
import { Ledger } from "./ledger";
import { ProgramStep, runOnCreate } from "./step";

interface PatchSpec {
  readonly target: TargetInput;
  /** Plain data and tokens. */
  readonly patch: unknown;
  readonly holdsSecrets: boolean;
  readonly timeoutSeconds?: number;
}

const patches = new WeakMap<Segment, Map<string, TerraformResource[]>>();

/** The steps that apply a stack's patches, by the patches' IDs. */
export function patchesIn(segment: Segment): Map<string, TerraformResource[]> {
  if (!patches.has(segment)) patches.set(segment, new Map());
  return patches.get(segment)!;
}

export function patchSteps(scope: Construct, segment: Segment, spec: PatchSpec): void {
  const { target, patch, holdsSecrets, timeoutSeconds } = spec;
  const { cluster } = segment.chain;
  const ledger = Ledger.of(segment);
  const id = shortHash(scope.node.path, 16);
  const content = [target, patch];
  const tokens = [...new Set(tokensIn(content))];
  const planned = Lazy.anyValue({ produce: (context) => tokens.filter((token) => isPlanned(context.resolve(token))) });
  const fingerprint = ledger.hash([shortHash(withoutTokens(content), 16), planned]);
  const input: Partial<PatchInput> = {
    ...ledger.input,
    ...{ id, target, holdsSecrets, fingerprint },
    path: scope.node.path,
    patch: hcl`jsonencode(${patch})`,
  };

  // Terraform does not run it when it leaves the code, as in a rename. The deploy's last step restores then.
  const restore = new ProgramStep(scope, "restore", {
    ...{ cluster, command: "unpatch", when: "destroy", feature: "A Patch" },
    input: { ...ledger.input, id },
  });

  // A ticket, as in `Ledger.step`. Its data is there only for the plan to show.
  const call = { cluster, command: "patch", when: "create", timeoutSeconds } as const;
  const apply = new ConfigMapV1(scope, "apply", {
    ...ledger.ticket,
    data: { target: json(target), ...(!holdsSecrets && !hasToken(patch) && { patch: json(patch) }) },
  });
  const last = ledger.value(PATCH_KEY + id);
  apply.addOverride("count", hcl`${last} == "" ? 1 : ${last} != ${fingerprint} ? 1 : 0`);
  apply.addOverride("provisioner", runOnCreate(scope, call, { ...input, ticket: raw("self.metadata[0].name") }));
  apply.node.addDependency(restore);
  patchesIn(segment).set(id, [apply]);
  if (tokens.length === 0) return;

  // Another resource's attribute may be unknown in a plan, and so cannot decide a count.
  const follow = new ProgramStep(scope, "follow", {
    ...call,
    feature: "A Patch",
    input,
    rerunOn: [ledger.hash(tokens)],
  });
  follow.attributes.count = Lazy.anyValue({
    produce: (context) => Number(tokens.some((token) => !isPlanned(context.resolve(token)))),
  });
  follow.node.addDependency(apply);
  patchesIn(segment).get(id)!.push(follow);
}
