import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { Release, ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { Lazy, TerraformAsset, Token } from "cdktf";
import { Construct } from "constructs";
import { SecretValue } from "../connection/secret-value";
import { ControllerContract } from "../model/contract";
import { pathAtSynth } from "../terraform/project-path";
import { hcl, text } from "../terraform/text";
import { fail, isKnown, requireKnown } from "../util/errors";
import { slug } from "../util/names";
import { withoutTokens } from "../util/tokens";
import { Controller } from "./controller";
import { install, InstallOptions, place, precedesNodes } from "./install";
import { helmValues } from "./values";

/** What `HelmChart` takes. */
export interface HelmChartProps extends InstallOptions {
  /**
   * A chart's name in `repository`, an `oci://` or `https://` URL, or the path of a folder or archive. A relative path
   * starts at cdktf.json, and the chart is shipped with the stack.
   */
  readonly chart: string;
  /**
   * An `https://` or `oci://` URL.
   * @default - `chart` says where it is
   */
  readonly repository?: string;
  /**
   * The chart's exact version.
   * @default - the latest at the first deploy
   */
  readonly version?: string;
  /**
   * For a repository that needs a login.
   * @default - none
   */
  readonly repositoryUsername?: string;
  /**
   * The password or token for `repositoryUsername`.
   * @default - none
   */
  readonly repositoryPassword?: SecretValue;
  /**
   * The release's name.
   * @default - the construct's ID, in lower case with hyphens
   */
  readonly name?: string;
  /**
   * Plain data, with tokens and `SecretValue`s anywhere in it.
   * @default - the chart's own
   */
  readonly values?: Record<string, unknown>;
  /**
   * A namespace that this creates is deleted after the chart, unless something else is in it.
   * @default - true, unless the namespace is `default` or `kube-system`
   */
  readonly createNamespace?: boolean;
  /**
   * Run the chart's hooks, on install and on uninstall.
   * @default - true, except before the `nodes` checkpoint, where a hook would hang for want of a node
   */
  readonly hooks?: boolean;
  /**
   * Undo an install or upgrade that fails. Turn it off to look at what failed.
   * @default - as `wait`
   */
  readonly atomic?: boolean;
  /**
   * Upgrade the CRDs in the chart's `crds/` folder before its objects, which Helm itself never does.
   * @default true
   */
  readonly upgradeCrds?: boolean;
  /**
   * Declares that the chart installs a controller, which puts it in `controllers` by default.
   * @default - the chart is not a controller
   */
  readonly controller?: ControllerContract;
}

/** A Helm release in a stage. */
export class HelmChart extends Construct {
  /** The `helm_release`, for settings that have no prop here. */
  public readonly resource: Release;

  public constructor(scope: Construct, id: string, props: HelmChartProps) {
    super(scope, id);
    const { cluster, controller, namespace = "default", hooks } = props;
    place(this, props, controller ? cluster.stages.controllers : cluster.stages.workloads);
    if (isKnown(props.repository) && /\/\/[^/]*@/.test(props.repository)) {
      const problem = "repository holds credentials, which would end up in the synthesized JSON.";
      fail(this, problem, "Use repositoryUsername and repositoryPassword.");
    }

    if (isKnown(props.version) && /[~^*<>=|, ]|\.[xX]\b/.test(props.version.trim().split(/[-+]/)[0])) {
      fail(this, `version is "${props.version}", a range, which the Helm provider cannot plan.`, "Name one version.");
    }
    requireKnown(this, "upgradeCrds", props.upgradeCrds);

    const config: ReleaseConfig = {
      name: props.name ?? slug(id, 53),
      chart: this.locate(props),
      repository: text(props.repository),
      version: text(props.version),
      repositoryUsername: text(props.repositoryUsername),
      repositoryPassword: props.repositoryPassword?._value(this),
      createNamespace: props.createNamespace ?? !["default", "kube-system"].includes(namespace),
      atomic: props.atomic,
      // The provider's name for Helm's --no-hooks.
      disableWebhooks:
        hooks === undefined
          ? Lazy.anyValue({ produce: () => precedesNodes(this.resource) })
          : Token.isUnresolved(hooks)
            ? Token.asAny(hcl`!${hooks}`)
            : !hooks,
    };
    this.resource = install(this, "release", props, config, {
      values: helmValues(this, props.values ?? {}),
      upgradeCrds: props.upgradeCrds ?? true,
      ownVersion: this.localVersion(props),
      source: withoutTokens([props.repository, props.chart]),
      floating: props.version === undefined && (props.repository !== undefined || props.chart.startsWith("oci://")),
    });
    if (controller) new Controller(this, "controller", { ...controller, cluster });
  }

  /** Undefined for anything but a folder. */
  private localVersion({ chart }: HelmChartProps): string | undefined {
    const file = this.node.tryFindChild("chart") && join(pathAtSynth(this, chart), "Chart.yaml");
    return file && existsSync(file) ? /^version:\s*["']?([\w.+-]+)/m.exec(readFileSync(file, "utf8"))?.[1] : undefined;
  }

  private locate({ chart, repository }: HelmChartProps): string {
    if (!chart) fail(this, "It names no chart.", "Pass a chart's name and its repository, a URL, or a path.");
    if (!isKnown(chart) || repository !== undefined || chart.includes("://")) return text(chart);
    const path = pathAtSynth(this, chart);
    // Its hash is in its path, so a change to the chart is an upgrade.
    if (existsSync(path)) return `./${new TerraformAsset(this, "chart", { path }).path}`;
    const looksLocal = isAbsolute(chart) || /^[.~]/.test(chart);
    return fail(
      this,
      `There is no chart at ${path}.`,
      looksLocal
        ? "A relative path starts at cdktf.json."
        : `If "${chart}" is in a repository, pass its URL as repository.`,
    );
  }
}
