/** What being in a stage does to a member, apart from its place between two checkpoints. */
import { TerraformModule, TerraformProvider, TerraformResource, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { Chain } from "../model/chain";
import { Checkpoint } from "../model/checkpoint";
import { isOrdered, providerKind } from "../model/member";
import { CLUSTER } from "../model/names";
import { placementOf } from "../model/placement";
import { releaseOf } from "../model/release";
import { Segment } from "../model/segment";
import { dependencyBehind, Element, typeOf } from "../terraform/elements";
import { fail } from "../util/errors";
import { hasToken } from "../util/tokens";
import { Edges } from "./edges";
import { Membership } from "./membership";

/** Gives a Kubernetes or Helm member this cluster's provider for its stack, unless it names one of its own. */
export function assignProvider(member: Element, segment: Segment, stageIndex: number): void {
  const kind = providerKind(member);
  if (!kind || member instanceof TerraformModule) return;
  const isOurs = (provider: TerraformProvider): boolean =>
    Segment.allOf(segment.chain).some(({ providers }) => providers?.[kind] === provider);
  if (member.provider && !isOurs(member.provider)) return;
  if (stageIndex === CLUSTER) {
    const problem = "It needs the Kubernetes API, but is in the cluster stage, which comes before the API answers.";
    fail(member, problem, "Add it to stages.plugins or a later stage.");
  }
  member.provider = segment.open()[kind];
  if (TerraformResource.isTerraformResource(member)) ignorePlatformSecrets(member);
}

export function usesProviderOf(member: Element, { providers }: Segment): boolean {
  if (!providers) return false;
  const used = member instanceof TerraformModule ? (member.providers ?? []) : [member.provider];
  return used.some((entry) => {
    const provider = entry && "moduleAlias" in entry ? entry.provider : entry;
    return provider === providers.kubernetes || provider === providers.helm;
  });
}

/** OpenShift adds pull secrets to every service account. */
function ignorePlatformSecrets(resource: TerraformResource): void {
  const ignored = resource.lifecycle?.ignoreChanges ?? [];
  if (!/^kubernetes_service_account(_v1)?$/.test(typeOf(resource)) || ignored === "all") return;
  const inputs = resource as { secretInput?: unknown; imagePullSecretInput?: unknown };
  const unset = [inputs.secretInput ? [] : "secret", inputs.imagePullSecretInput ? [] : "image_pull_secret"].flat();
  resource.lifecycle = { ...resource.lifecycle, ignoreChanges: [...new Set([...ignored, ...unset])] };
}

/** A `dependsOn` that names another stack's resource would pass synth and fail in Terraform. */
export function localizeDependsOn(member: Element, edges: Edges): void {
  member.dependsOn = member.dependsOn?.filter((entry) => {
    const target = dependencyBehind(entry);
    if (!target || !isOrdered(target) || target.cdktfStack === member.cdktfStack) return true;
    // Kept as a construct dependency, so that a later wiring still sees it.
    member.node.addDependency(target);
    edges.add(member, [local(target, member.cdktfStack)]);
    return false;
  });
}

/** CDKTF itself writes nothing for `node.addDependency`. */
export function applyConstructDependencies(all: IConstruct[], membership: Membership, edges: Edges): void {
  const below = (construct: IConstruct): Element[] =>
    construct instanceof Checkpoint ? [construct] : construct.node.findAll().filter(isOrdered).filter(isMovable);
  const isMovable = (element: Element): boolean =>
    membership.stageOf(element) !== undefined || !element.node.scopes.some((scope) => placementOf(scope).unstaged);

  for (const construct of all) {
    for (const dependency of construct.node.dependencies) {
      const targets = below(dependency);
      const inside = new Set(targets);
      const sources = below(construct).filter((source) => !inside.has(source));
      const pairs = sources.flatMap((source) => targets.map((target) => [source, target] as const));
      const concerned = pairs.filter((pair) => pair.some((element) => membership.stageOf(element)));
      // Two constructs may each span stages, as a controller and its issuers do. Only the pairs that fit count then.
      // If none fits, all are kept, and the cycle is reported.
      const fitting = concerned.filter(([source, target]) => {
        const [from, to] = [membership.stageOf(source), membership.stageOf(target)];
        return !from || !to || from._chain !== to._chain || from._index >= to._index;
      });
      for (const [source, target] of fitting.length > 0 ? fitting : concerned) {
        edges.add(source, [local(target, source.cdktfStack)]);
      }
    }
  }
}

function local(target: Element, stack: TerraformStack): Element {
  if (!(target instanceof Checkpoint)) return target;
  const segment = Segment.of(target._chain, stack);
  if (target.cdktfStack !== stack) segment.open();
  return segment.checkpoints[target._index];
}

/** Two resources with one release would fight over it, and the first to be destroyed would uninstall it. */
export function checkReleaseNames(chain: Chain, members: Element[]): void {
  const seen = new Map<string, Element>();
  for (const member of members) {
    const release = releaseOf(member);
    if (!release || hasToken(release) || !usesProviderOf(member, Segment.of(chain, member.cdktfStack))) continue;
    const key = `${release.namespace}/${release.name}`;
    if (seen.has(key)) {
      fail(member, `The release ${key} is also that of ${seen.get(key)!.node.path}.`, "Give one of them another name.");
    }
    seen.set(key, member);
  }
}
