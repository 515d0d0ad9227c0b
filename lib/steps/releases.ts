/** Puts a stack's charts and manifests under the program's care. docs/architecture.md explains the mechanism. */
import type { Release } from "@cdktf/provider-helm/lib/release";
import type { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { TerraformLocal } from "cdktf";
import { Installation } from "../model/installation";
import { asPlumbing } from "../model/placement";
import { Segment } from "../model/segment";
import { DeclaredRelease, LEDGER, RELEASE_STAGES, STAMPED_LABEL } from "../protocol/release-input";
import { addressOf } from "../terraform/elements";
import { addLifecycle, Block, ignoreChanges, onRendering } from "../terraform/lifecycle";
import { programAsset } from "../terraform/program";
import { attributeOf } from "../terraform/refer";
import { TerraformData } from "../terraform/terraform-data";
import { hcl, raw } from "../terraform/text";
import { shortHash } from "../util/names";
import { plannedValues } from "./fingerprint";
import { LateSteps, lateSteps } from "./late";
import { Ledger } from "./ledger";
import { Marker } from "./marker";
import { patchesIn } from "./patch";
import { ProgramStep } from "./step";
import { stepProvider } from "./step-provider";

/** One release, as one wiring sees it. */
export interface Managed {
  readonly installation: Installation;
  readonly declared: DeclaredRelease;
}

export interface ReleaseSteps {
  /** By stage name. Each comes before its stage's releases. */
  readonly prepare: Record<string, ConfigMapV1>;
  /** By stage name, for the stages whose releases wait. Each runs beside them. */
  readonly watch: Record<string, ConfigMapV1>;
  /** These come after all releases. */
  readonly finish: ConfigMapV1;
  readonly leave: ProgramStep;
  readonly late: LateSteps[];
  /** By stage name: whether a deploy other than the stage's first changes one of its releases. */
  readonly changes: Record<string, string>;
  /** Whether the stack may hold releases that are not protected yet. Terraform knows it in every plan. */
  readonly needsGuard: string;
}

const edits = new WeakMap<Release, (block: Block) => void>();

export function releaseSteps(segment: Segment, releases: Managed[]): ReleaseSteps {
  const ledger = Ledger.of(segment);
  const local = (id: string, value: string): string => {
    const found = (ledger.node.tryFindChild(id) as TerraformLocal) ?? new TerraformLocal(ledger, id, value);
    found.expression = value;
    return raw(`local.${found.friendlyUniqueId}`);
  };

  const done: Record<string, string> = {};
  const due = RELEASE_STAGES.map((stage) => {
    const members = releases.filter(({ declared }) => declared.stage === stage);
    const key = LEDGER.stage + stage;
    const last = ledger.value(key);
    done[key] = "";
    // So that `finish` runs when a patch leaves the code.
    const patches = stage === "workloads" ? [...patchesIn(segment).keys()].sort() : [];
    if (members.length + patches.length === 0) return hcl`${last} != ""`;
    const code = shortHash([...members.map(({ declared }) => declared.fingerprint), ...patches].join(), 16);
    done[key] = local(stage, ledger.hash(code, plannedValues(members.map(({ installation }) => installation))));
    // Before the first deploy the salt is unknown.
    return hcl`${last} == "" ? true : ${last} != ${done[key]}`;
  });

  // A replacement runs the destroy provisioner, before anything that the step depended on is destroyed.
  const recorded = hcl`[for key, entry in ${ledger.data} : jsondecode(entry).id if startswith(key, ${LEDGER.release})]`;
  const removed = local("removed", hcl`sort(setsubtract(${recorded}, ${releases.map(({ declared }) => declared.id)}))`);
  const before = ledger.value(LEDGER.removal);
  done[LEDGER.removal] = hcl`length(${removed}) == 0 ? ${before} : sha256(jsonencode([${before}, ${removed}]))`;
  const leave = ProgramStep.in(ledger, "leave", {
    cluster: segment.chain.cluster,
    command: "leave",
    when: "destroy",
    feature: "A release",
  });
  leave.setInput(ledger.input);
  let trigger = ledger.node.tryFindChild("removal") as TerraformData | undefined;
  if (!trigger) {
    trigger = asPlumbing(new TerraformData(ledger, "removal"), "teardown");
    addLifecycle(leave, { replaceTriggeredBy: [addressOf(trigger)] });
  }
  trigger.attributes = { input: done[LEDGER.removal], provider: stepProvider(ledger) };

  for (const release of releases) stamp(segment, ledger, release);
  const prepare = RELEASE_STAGES.map((stage, index) => [
    stage,
    ledger.step(`prepare_${stage}`, "prepare", due[index], { stage }),
  ]);
  const watch = RELEASE_STAGES.flatMap((stage, index) => {
    const waits = ({ declared, installation }: Managed): boolean =>
      declared.stage === stage && installation.resource.waitInput !== false;
    const isNeeded = index > RELEASE_STAGES.indexOf("nodes") && releases.some(waits);
    return isNeeded ? [[stage, ledger.step(`watch_${stage}`, "watch", due[index], { stage })]] : [];
  });
  done[LEDGER.unguarded] = ledger.value(LEDGER.stamped);
  // The guards go with the next deploy that has work to do, so that the plan after an upgrade is empty.
  const isPast = hcl`${ledger.value(LEDGER.stamped)} == "true" && (anytrue(${due}) || ${ledger.value(LEDGER.unguarded)} == "true")`;
  const needsGuard = local("needs_guard", hcl`${wasBornStamped(segment)} ? false : !(${isPast})`);
  const finish = ledger.step("finish", "finish", hcl`anytrue(${due})`, { done });
  return {
    prepare: Object.fromEntries(prepare),
    watch: Object.fromEntries(watch),
    finish,
    needsGuard,
    changes: Object.fromEntries(
      RELEASE_STAGES.map((stage, index) => [
        stage,
        hcl`(${ledger.value(LEDGER.stage + stage)} != "" && (${due[index]}))`,
      ]),
    ),
    late: lateSteps(
      segment,
      releases.map(({ installation, declared }) => [installation, declared.stage]),
      done,
    ),
    leave: asPlumbing(leave, "teardown"),
  };
}

function wasBornStamped(segment: Segment): string {
  return hcl`can(${attributeOf(Marker.of(segment).resource, "metadata[0].labels")}[${STAMPED_LABEL}])`;
}

/** Has Helm pass the manifest through the program. This is done on rendering, so that the user's own settings count. */
function stamp(segment: Segment, ledger: Ledger, { installation, declared }: Managed): void {
  const { resource, floating } = installation;
  const [namespace, name] = [resource.namespaceInput ?? "default", resource.nameInput!];
  const isFloating = floating && resource.versionInput === undefined;
  const version = hcl`try(jsondecode(${ledger.data}[${`${LEDGER.release}${namespace}.${name}`}]).version, null)`;
  const stamped = hcl`${wasBornStamped(segment)} || ${ledger.value(LEDGER.stamped)} == "true"`;
  // Until then, the program could not tell a stranger's release from one of the stack's that has no stamp yet.
  const mayUpgrade = declared.adopt ? hcl`true` : stamped;
  const upgradeInstall = isFloating ? hcl`${mayUpgrade} && ${version} != null` : mayUpgrade;
  const args = [
    programAsset(resource),
    "render",
    ledger.input.ledger.stackId,
    declared.fingerprint,
    namespace,
    installation.objects ? "" : name,
  ];

  if (!edits.has(resource)) onRendering(resource, (block) => edits.get(resource)!(block));
  edits.set(resource, (block) => {
    const theirs = block.postrender as { binary_path?: string; args?: string[] } | undefined;
    const chained = theirs?.binary_path ? [theirs.binary_path, ...(theirs.args ?? [])] : [];
    block.postrender = { binary_path: "node", args: [...args, ...chained] };
    // These matter only when the release is created. Ignoring the version is also what makes it stay.
    const onCreate = { ...(isFloating && { version }), ...(declared.upgrades && { upgrade_install: upgradeInstall }) };
    for (const [attribute, value] of Object.entries(onCreate)) {
      if (block[attribute] === undefined && ignoreChanges(block, attribute)) block[attribute] = value;
    }
  });
}
