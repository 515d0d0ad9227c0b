/** Builds each provider's configuration anew, from the few settings that cannot lead out of the sandbox. */
import { providerName, referencedBy } from "../../inspect/graph";
import { entries, objects, stringsAt } from "../../inspect/json";
import type { Block } from "../../inspect/model";
import { bare } from "../../terraform/template";
import { PROVIDER_SETTINGS } from "./allowed";
import { chainBehind, comesFromCloud, existingClusterOf, keyOf } from "./connections";
import { type Draft, SHARED } from "./draft";
import { expressionOf, literally } from "./expressions";
import { replacementOf } from "./replace";
import { managedBehind } from "./skip";

/** The one credential plugin. Its arguments are the command that it stands in for. */
export const PLUGIN = "rehearsal-credentials";

/** The library's own plugin has its settings in a variable, which goes last. */
export const commandOf = ({ command, args = [], env }: any): string[] =>
  [command, ...args].concat(env?.KUBE_LIFECYCLE_INPUT ?? []);

/**
 * The stack gets a block for each provider that it or a module uses, and a module keeps those that are its own. What `older`
 * deployed needs its provider too, even if it has left the code.
 */
export function redirectProviders(draft: Draft, older?: Draft): void {
  const { config, caller } = draft;
  const wanted = new Set([draft, older].flatMap((one) => (one ? providersUsedBy(one) : [])));
  const own = ownProviders(draft);
  const names = Object.keys(PROVIDER_SETTINGS).filter((name) => [...wanted].some((one) => one.split(".")[0] === name));
  const providers = names.map((name) => {
    draft.needs.providers.add(name);
    const declared = objects(config.provider?.[name]);
    // Terraform gives a resource that has no provider block an empty one, which would look for a cluster by itself.
    const blocks = caller || declared.some(({ alias }) => !alias) ? declared : [...declared, {}];
    const inUse = blocks.filter(
      (block) => wanted.has(labelOf(name, block)) && (!caller || own.has(labelOf(name, block))),
    );
    return [name, inUse.map((block) => rebuild(draft, name, block))] as const;
  });
  config.provider = Object.fromEntries(providers.filter(([, blocks]) => blocks.length > 0));
  const required = names
    .filter((name) => name !== "terraform")
    .map((name) => {
      const aliases = [...wanted].filter((one) => caller && one.startsWith(`${name}.`) && !own.has(one));
      return [name, { source: `hashicorp/${name}`, ...(aliases.length > 0 && { configuration_aliases: aliases }) }];
    });
  config.terraform = {
    ...(!caller && { backend: { local: { path: statePath(draft.stack.name) } } }),
    required_providers: Object.fromEntries(required),
  };
  if (!caller) return;
  const passed = [...passedTo(draft)].filter(([name]) => wanted.has(name));
  draft.call.providers = passed.length > 0 ? Object.fromEntries(passed) : undefined;
}

const labelOf = (name: string, { alias }: any): string => (alias ? `${name}.${alias}` : name);

/** The caller's name for each provider that it passes to the module. */
const passedTo = ({ caller }: Draft): Map<string, string> =>
  new Map(entries(caller?.block.config.providers).map(([name, one]) => [name, bare(String(one))]));

/** A block for a provider that the caller passes is only a declaration. */
function ownProviders(draft: Draft): Set<string> {
  const declared = entries(draft.stack.config.provider).flatMap(([name, blocks]) =>
    objects(blocks).map((block) => labelOf(name, block)),
  );
  return new Set(declared.filter((name) => !passedTo(draft).has(name)));
}

function providersUsedBy(draft: Draft): string[] {
  const inherited = draft.modules.flatMap((module) => {
    const [own, passed] = [ownProviders(module), passedTo(module)];
    return providersUsedBy(module).flatMap((name) => (own.has(name) ? [] : (passed.get(name) ?? name)));
  });
  return [...new Set([...draft.bodies.map(([block]) => providerName(block)), ...inherited])];
}

export const statePath = (stack: string): string => `../../state/${encodeURIComponent(stack)}.tfstate`;

function rebuild(draft: Draft, name: string, block: any): object {
  const kept = Object.fromEntries(["alias", ...PROVIDER_SETTINGS[name]].map((key) => [key, block[key]]));
  if (name === "aws") {
    // The role stays, as access entries may name it. Its session is the stand-in's.
    const roles = stringsAt(block, "assume_role.role_arn").flatMap((arn) => draft.known(arn) ?? []);
    return { ...kept, assume_role: roles.length > 0 ? roles.map((role_arn) => ({ role_arn })) : undefined };
  }
  if (name === "azurerm") return { features: [{}], ...JSON.parse(JSON.stringify(kept)) };
  if (name !== "kubernetes" && name !== "helm") return kept;

  const original = draft.stack.blocks.get(["provider", name, block.alias].filter(Boolean).join("."));
  const { exec, ...connection } = connect(
    draft,
    name === "helm" ? (objects(block.kubernetes)[0] ?? {}) : block,
    original,
  );
  // The library has Helm wait for its `leave` in this way. Any other driver could lead out of the sandbox.
  const helm_driver = /^\$\{\["secret", data\.external\.[\w-]+\.id\]\[0\]\}$/.exec(block.helm_driver)?.[0];
  return name === "helm"
    ? { ...kept, helm_driver, kubernetes: { ...connection, exec } }
    : { ...kept, ...connection, exec: exec && [exec] };
}

/** Whatever the host turns out to be, the proxy leads only to the sandbox's own API servers. */
function connect(draft: Draft, given: any, original: Block | undefined): Record<string, any> {
  const { stack } = draft;
  const common = { proxy_url: "${local.rehearsal.proxy}", config_path: `${SHARED}/nowhere.kubeconfig` };
  const token = "${local.rehearsal.token}";
  const [ofHost, ofCa] = ["host", "cluster_ca_certificate"].map((key) => {
    // The question is about the user's own words, in which a skipped block still has its address.
    const words = original && stringsAt(original.config, original.type === "helm" ? `kubernetes.${key}` : key);
    return { words, isCloud: comesFromCloud(draft, words) };
  });

  if (ofHost.isCloud || ofCa.isCloud) {
    const [plugin] = objects(given.exec);
    const args = Array.isArray(plugin?.args) ? commandOf(plugin) : undefined;
    const exec = args && { api_version: "client.authentication.k8s.io/v1beta1", command: PLUGIN, args };
    const { host, cluster_ca_certificate } = given;
    // Behind a tunnel or a private name, only the certificate authority tells which cluster is meant.
    const byAuthority = () => ({
      host: `https://\${sha1(replace(${expressionOf(cluster_ca_certificate)}, "/\\\\s/", ""))}.invalid`,
      tls_server_name: "localhost",
    });
    return {
      ...common,
      cluster_ca_certificate,
      ...(ofHost.isCloud ? { host, insecure: given.insecure } : byAuthority()),
      ...(exec ? { exec } : { token }),
    };
  }

  const chain = chainBehind(stack, ofHost.words);
  const paths = [given.config_path, given.config_paths].flat().filter(Boolean);
  const index =
    (chain && existingClusterOf(draft, chain)) ??
    draft.needs.existingCluster(keyOf(draft, paths, given.config_context, given.host));
  // The provider must still wait for what its settings came from.
  const skipped = new Set([...draft.skipped].map(({ address }) => address));
  const sources = original ? managedBehind(referencedBy(stack, original.config), original) : [];
  const madeUp = new Set([...draft.madeUp].map(({ address }) => address));
  const after = sources
    .filter((address) => !skipped.has(address))
    .map((address) => (madeUp.has(address) ? `terraform_data.${replacementOf("made_up", address)}` : address));
  const server = `local.rehearsal.clusters[${index}]`;
  const host = `\${[${[`${server}.host`, ...after].join(", ")}][0]}`;
  return { ...common, token, host, cluster_ca_certificate: `\${${server}.ca}` };
}

/** The checkpoint of an existing cluster no longer asks for the files and the context that lead to the real one. */
export function releaseCheckpoints(draft: Draft): void {
  for (const [block, body] of draft.bodies) {
    const chain = draft.stack.chains.find(({ checkpoints }) => checkpoints[0] === block);
    const index = chain && existingClusterOf(draft, chain);
    if (index === undefined) continue;
    const [host, ca] = [
      `local.rehearsal.clusters[${index}].host`,
      `base64encode(local.rehearsal.clusters[${index}].ca)`,
    ];
    body.triggers = {
      ...body.triggers,
      host: `\${[${host}, ${expressionOf(body.triggers.host)}][0]}`,
      ca: `\${${ca}}`,
    };
    for (const lifecycle of objects(body.lifecycle) as any[]) {
      const aboutFiles = ({ condition }: any) => /\.[\w-]*connection_(kubeconfig|missing_files)/.test(condition);
      lifecycle.precondition &&= objects(lifecycle.precondition).filter((one) => !aboutFiles(one));
    }
  }
}

/** What `local.rehearsal` holds. */
export interface Addresses {
  readonly proxy: string;
  readonly token: string;
  readonly clusters: { host: string; ca: string }[];
}

export const withAddresses = (config: any, addresses: Addresses): object => ({
  // Terraform refuses a section with nothing in it.
  ...Object.fromEntries(Object.entries(config).filter(([, section]) => Object.keys(section ?? {}).length > 0)),
  locals: { ...config.locals, rehearsal: literally(addresses) },
});
