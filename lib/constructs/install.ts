import { Release, ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { ITerraformDependable, Lazy, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { ICluster } from "../model/cluster";
import { NODES } from "../model/names";
import { placementOf } from "../model/placement";
import { Stage } from "../model/stage";
import { text } from "../terraform/text";
import { checkInteger, checkNamespace, checkPattern, fail } from "../util/errors";

/** What a chart and a manifest both take. */
export interface InstallOptions {
  /** Where to install it. */
  readonly cluster: ICluster;
  /**
   * When to install it, and so when to remove it.
   * @default - `workloads`, or `controllers` for a controller
   */
  readonly stage?: Stage;
  /**
   * Where the release is kept, and where objects without a namespace go.
   * @default "default"
   */
  readonly namespace?: string;
  /**
   * Wait until its pods are ready on deploy, and until its objects have gone on destroy.
   * @default - true, except before the `nodes` checkpoint, where there may be no node
   */
  readonly wait?: boolean;
  /**
   * How long Helm may wait in an install, an upgrade or an uninstall.
   * @default 600
   */
  readonly timeoutSeconds?: number;
  /**
   * Resources that are created before it, and destroyed after it.
   * @default - only its stage orders it
   */
  readonly dependsOn?: ITerraformDependable[];
}

/** Puts a chart or manifest into its stage. */
export function place(owner: Construct, options: InstallOptions, usual: Stage): void {
  checkNamespace(owner, "namespace", options.namespace);
  checkInteger(owner, "timeoutSeconds", options.timeoutSeconds, 1);
  usual._default(owner);
  options.stage?.add(owner);
  for (const dependency of options.dependsOn ?? []) {
    if (!Construct.isConstruct(dependency))
      fail(owner, "dependsOn holds something else than a construct.", "Pass resources.");
    owner.node.addDependency(dependency);
  }
}

/** Whether a construct has ended up before the `nodes` checkpoint, which only the wiring knows. */
export function precedesNodes(release: Release): boolean {
  return (placementOf(release).wired?._index ?? Infinity) <= NODES;
}

/** `ownVersion` reads the version of a chart that is shipped with the stack. */
export function install(
  owner: Construct,
  id: string,
  options: InstallOptions,
  config: ReleaseConfig,
  ownVersion?: () => string | undefined,
): Release {
  const { owned } = Chain.of(options.cluster).kind;
  const rule = "at most 53 lower-case letters, digits, dots and hyphens, starting and ending with a letter or digit";
  checkPattern(
    owner,
    "name",
    config.name,
    /^(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
    rule,
  );
  const wait = options.wait ?? Lazy.anyValue({ produce: () => !precedesNodes(release) });
  const settings: ReleaseConfig = {
    provider: options.cluster.inStack(TerraformStack.of(owner)).helmProvider,
    namespace: text(options.namespace ?? "default"),
    wait,
    timeout: options.timeoutSeconds ?? 600,
    // The provider keeps no state for a failed first install. `atomic`, which always waits, leaves nothing of it, and
    // `replace` lets the next deploy reuse the name otherwise. That would also take over a stranger's release whose last
    // upgrade failed, so on a shared cluster it is set only where it is needed.
    atomic: wait,
    replace:
      owned || Lazy.anyValue({ produce: () => (config.atomic ?? options.wait ?? !precedesNodes(release)) === false }),
    maxHistory: 10,
    // One failed read makes the provider forget a release, whose name is then in use for good. An upgrade takes it back,
    // but would take a stranger's too. Without a version, the provider would dial the cluster in every plan.
    upgradeInstall: owned ? Lazy.anyValue({ produce: () => release.versionInput !== undefined }) : undefined,
    version: owned ? text(ownVersion?.()) : undefined,
    ...Object.fromEntries(Object.entries(config).filter(([, value]) => value !== undefined)),
    chart: config.chart,
    name: text(config.name),
  };
  const release: Release = new Release(owner, id, settings);
  return release;
}
