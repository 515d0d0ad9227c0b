/** Tells the program what a plan does to each cluster's charts, manifests and patches. */
import { Json, objects, stringsAt, valuesAt } from "../../inspect/json";
import { Block, Chain, InspectError } from "../../inspect/model";
import { isClusterOrNodes } from "../../inspect/traps/clusters";
import { Change, DiffInput, PlannedPatch, PlannedRelease, ReleaseSettings } from "../../protocol/diff";
import { stringsIn } from "../../protocol/json";
import { Inventory, RENDER_ARGUMENTS } from "../../protocol/release-input";
import { codeOf } from "../../terraform/references";
import { toExpression } from "../../terraform/template";
import { terraformBinary } from "../programs";
import { Computed, Encoded, outline } from "./expression";
import { child, Instance, isKnown, isMarked, Plan, UNKNOWN } from "./plan";
import { Varied, vary } from "./variants";

const VALUES = ["values", "set", "set_list", "set_sensitive", "set_wo"];
/** What says which chart it is, and where to get it. */
const SOURCE =
  /^(name|namespace|chart|version|devel|verify|keyring|pass_credentials|skip_crds|dependency_update|repository.*)$/;
const MAY_HOLD_DATA = /^helm_release$|namespace|persistent_volume|secret|stateful_set|manifest|_cluster$/;

function inventoriesIn(config: Json): Record<string, Inventory> {
  return (valuesAt(config, "//.kubeLifecycleInventory")[0] ?? {}) as Record<string, Inventory>;
}

/** One for each cluster in which the plan runs a step of the library's. */
export function inputsOf(plan: Plan): DiffInput[] {
  return plan.stack.chains.flatMap((chain) => {
    const inventory = inventoriesIn(plan.stack.config)[chain.cluster];
    return (inventory && inputOf(plan, chain, inventory)) ?? [];
  });
}

function inputOf(plan: Plan, chain: Chain, inventory: Inventory): DiffInput | undefined {
  const { stack } = plan;
  const changesOf = (blocks: Block[]): Instance[] =>
    plan.instances.filter(({ block, actions }) => actions.length > 0 && blocks.some((one) => one.address === block));
  const running = (command: string): Block[] =>
    chain.plumbing.filter(({ config }) => stringsAt(config, "provisioner.local-exec.command").includes(command));
  const [last] = running("last-teardown");
  const planned = plan.valuesOf(last.address);
  if (!planned) {
    const remedy = "For a destroy, use `kube-lifecycle preview-destroy`.";
    throw new InspectError(`The plan does not deploy ${chain.cluster} as the stack "${stack.name}" has it. ${remedy}`);
  }
  const look = plan.valuesOf(chain.plumbing.find(({ plumbing }) => plumbing === "look")!.address);
  const text = (...path: string[]): string => stringsIn(path.reduce(child, look))[0];
  const { digest } = JSON.parse(text("query", "plan") ?? "{}") as { digest?: string };
  if (digest !== inventory.digest) {
    const remedy = "Synthesize the code that it was made from, or plan again.";
    throw new InspectError(`The plan was not made from the stack "${stack.name}" as it is now. ${remedy}`);
  }
  if (changesOf([...running("finish"), ...running("patch")]).length === 0) return undefined;

  const addresses = new Set(inventory.releases.flatMap((one) => (one.stack === stack.name ? one.address : [])));
  const releases = plan.instances
    .filter(({ block, actions, after }) => addresses.has(block) && actions.length > 0 && after)
    .map((instance) => releaseOf(plan, instance));
  const patches = running("patch").flatMap((block) =>
    changesOf([block]).flatMap(({ after }) => (after ? patchOf(plan, block, after.triggers_replace) : [])),
  );
  const varied = [...releases, ...patches];

  const input = child(planned, "input");
  const secrets = text("query", "secrets") ? JSON.parse(text("query", "secrets")) : child(planned, "triggers_replace");
  const isReachable = isKnown(child(input, "connection")) && isKnown(secrets);
  const [provider = {}] = objects(valuesAt(stack.config, "provider.helm")).filter(
    ({ alias }) => alias === inventory.provider,
  );
  return {
    stack: stack.name,
    directory: stack.directory!,
    cluster: chain.cluster,
    digest,
    // JSON leaves out what is unknown.
    step: isReachable ? ({ input, secrets } as DiffInput["step"]) : undefined,
    orders: text("result", "orders") ? JSON.parse(text("result", "orders")) : undefined,
    releases: releases.map(({ release }) => release),
    hookless: plan.instances.flatMap(({ before }) =>
      before?.disable_webhooks ? `${before.namespace}/${before.name}` : [],
    ),
    patches: patches.map(({ variants }) => variants),
    secrecy: {
      secret: varied.flatMap(({ secret }) => secret),
      open: varied.flatMap(({ open }) => open),
      hiddenKeys: Object.fromEntries(plan.instances.flatMap(hiddenKeysOf)),
    },
    helm: {
      terraform: terraformBinary(),
      requirement: valuesAt(stack.config, "terraform.required_providers.helm")[0],
      settings: Object.fromEntries(
        Object.entries(provider).flatMap(([key, value]) =>
          /^(registr|repository|plugins)/.test(key) ? [[key, withValues(plan, value)]] : [],
        ),
      ),
    },
  };
}

function releaseOf(
  plan: Plan,
  { block, actions, before, after, sensitive }: Instance,
): Varied<object> & { release: PlannedRelease } {
  const { config } = plan.stack.blocks.get(block)!;
  const node = outline(
    Object.fromEntries(VALUES.flatMap((key) => (config[key] ? [[key, config[key]]] : []))),
    plan.lookUp,
  );
  // The library's own entries are JSON. Any other is secret as a whole.
  for (const entry of objects([child(node, "set_sensitive"), child(node, "set_wo")].flat()) as Record<
    string,
    unknown
  >[])
    if (entry.type !== "literal" && typeof entry.value === "string")
      entry.value = new Computed("${sensitive(0)}", entry.value);
  const marks = { ...(sensitive.after as object), set_sensitive: true, set_wo: true };
  const varied = vary<object>(
    { node, planned: { ...after, set_wo: UNKNOWN }, before, sensitive: marks },
    plan.isSensitive,
  );

  const source = Object.fromEntries(Object.entries(after!).filter(([key]) => SOURCE.test(key)));
  const whole = (values: object | undefined): ReleaseSettings | undefined =>
    values && ({ ...source, ...values, set_wo_revision: 1 } as unknown as ReleaseSettings);
  const { planned, unknown, secret } = varied.variants;
  const postRenderer = (child(after!.postrender, "args") as unknown[]).slice(RENDER_ARGUMENTS);
  const isUpdate = actions.includes("update");
  const release: PlannedRelease = {
    address: block,
    settings: isKnown([source, postRenderer])
      ? { planned: whole(planned)!, unknown: whole(unknown), secret: whole(secret) }
      : undefined,
    unknown: varied.unknown,
    // A release that is replaced under the same name is uninstalled first.
    upgrades:
      isUpdate ||
      (after!.upgrade_install === true && (before?.name !== after!.name || before?.namespace !== after!.namespace)),
    oldValues: !isUpdate ? undefined : after!.reset_values ? "reset" : after!.reuse_values ? "reuse" : undefined,
    postRenderer: postRenderer as string[],
  };
  return { ...varied, release };
}

/** A plan has only the hash of a patch that holds a token, so that comes from the code, which the digest vouches for. */
function patchOf(plan: Plan, { config }: Block, triggers: unknown): Varied<PlannedPatch["planned"]> {
  const [input] = stringsAt(config, "provisioner.local-exec.environment.KUBE_LIFECYCLE_INPUT");
  const { id, path, target, patch, holdsSecrets } = (outline(input, plan.lookUp) as Encoded).inner as Json;
  const node = { id, path, target, patch, holdsSecrets };
  const shown = child(triggers, 1);
  const planned = {
    target: child(triggers, 0),
    patch: typeof shown === "string" && shown.startsWith("{") ? shown : UNKNOWN,
  };
  return vary({ node, planned, sensitive: { patch: true } }, plan.isSensitive);
}

function hiddenKeysOf({ type, before, sensitive }: Instance): [string, string[] | null][] {
  if (type !== "helm_release" || !before) return [];
  const isAllHidden = isMarked(child(sensitive.before, "values"));
  const keys = stringsAt(before, "set_sensitive.name").map((name) => name.split(/[.[]/)[0]);
  return [[`${before.namespace}/${before.name}`, isAllHidden ? null : keys]];
}

/** A part of the configuration that needs no other block, as each reference has become its value. */
function withValues(plan: Plan, config: unknown): unknown {
  return JSON.parse(JSON.stringify(config), (_, item: unknown) => {
    if (typeof item !== "string") return item;
    const references = [...codeOf(item).matchAll(/(?<![\w.-])(data\.[\w-]+|var|local|[a-z]+_[\w-]+)\.[\w-]+/g)];
    return references.reduceRight((text, { 0: name, index }) => {
      const literal = toExpression([{ literal: JSON.stringify(plan.lookUp(name.split(".")) ?? null) }]);
      return `${text.slice(0, index)}jsondecode(${literal})${text.slice(index + name.length)}`;
    }, item);
  });
}

/** What Terraform does to a cluster and its nodes, and in it through resources of no chart or manifest. */
export function plainChangesOf({ stack, instances }: Plan): Change[] {
  return instances.flatMap(({ address, block, type, actions, before, after }): Change[] => {
    const isLookedAfter = child(child((after ?? before)?.postrender, "args"), 1) === "render";
    const { plumbing, path } = stack.blocks.get(block) ?? {};
    const concernsCluster = /^(kubernetes_|helm_release$)/.test(type) || isClusterOrNodes(type);
    if (!concernsCluster || actions.length === 0 || plumbing || isLookedAfter) return [];
    const action =
      actions.length > 1 ? "recreate" : actions[0] === "update" ? "change" : (actions[0] as Change["action"]);
    const data = (actions.includes("delete") && MAY_HOLD_DATA.test(type)) || undefined;
    const reason = "Terraform does this by itself, and its plan has the details";
    return [{ action, stack: stack.name, construct: path, name: address, reason, data }];
  });
}
