import { isAbsolute } from "node:path";
import { TerraformStack, Token } from "cdktf";
import { Construct, IConstruct } from "constructs";
import { ControllerContract, HelmChart, ICluster, IWorkloadIdentity, Stage } from "../..";
import { readValuesFiles } from "../../constructs/values-files";
import { hcl, json } from "../../terraform/text";
import { checkPattern, fail, isKnown } from "../../util/errors";
import { isOpaque } from "../../util/tokens";
import { ConfigHost } from "./config";
import { ChartImages, imageValues, pullSecret } from "./images";
import { ChartOptions } from "./options";
import { isGke, LINUX } from "./platform";
import { at, isPlainMap, mergeValues, nameAt, Values } from "./values";

/** A chart as the library pins it. */
interface PinnedChart {
  readonly repository: string;
  readonly chart: string;
  readonly version: string;
  readonly namespace: string;
  /** @default - the chart's name */
  readonly releaseName?: string;
  /** Undefined for a chart that has no pods. A function is given the user's values. */
  readonly images: ChartImages | ((values: Values) => ChartImages) | undefined;
  /**
   * The dotted paths of the node selectors with which its pods could otherwise land on Windows.
   * @default - the chart selects Linux itself
   */
  readonly nodeSelectors?: string[];
}

interface Installation {
  readonly values: Values;
  readonly controller?: ControllerContract;
  readonly identity?: IWorkloadIdentity;
  readonly stage?: Stage;
}

type Props = ChartOptions & { readonly cluster: ICluster; readonly gatewayApi?: IConstruct };

/** A pinned chart with the user's overrides applied. */
export class ChartSource {
  public readonly namespace: string;
  public readonly releaseName: string;
  /** Undefined for a path or an archive's URL, which has one version only. */
  public readonly version?: string;
  /** The user's `valuesFiles` and `values`, as far as synth can see them. */
  public readonly values: Values;
  /** The user's `values`, if only Terraform knows them. */
  public readonly deferred?: unknown;
  /** What the user gave, in the order in which it is merged over the library's values. */
  private readonly overrides: Values[];
  private readonly chart: string;
  private readonly repository?: string;

  public constructor(
    private readonly owner: Construct,
    private readonly props: Props,
    private readonly pinned: PinnedChart,
  ) {
    const { chart = pinned.chart, values } = props;
    if (isLocated(chart) && props.repository !== undefined) {
      fail(owner, `chart is "${chart}", which says where it is, but repository is set too.`, "Leave out one of them.");
    }
    checkPattern(owner, "repository", props.repository, /^(https?|oci):\/\/\S+$/, "an https:// or oci:// URL");
    // What CDKTF's functions return is a string's token, whatever its type.
    if (isOpaque(values) || (typeof values === "string" && Token.isUnresolved(values))) this.deferred = values;
    else if (values !== undefined && !isPlainMap(values)) {
      fail(owner, "values is not a map.", "Pass an object, or name the file in valuesFiles.");
    }
    this.overrides = [readValuesFiles(owner, props.valuesFiles ?? []), isPlainMap(values) ? values : {}];
    this.values = this.overrides.reduce(mergeValues);
    for (const key of ["namespace", "namespaceOverride"].filter((name) => nameAt(this.values, name))) {
      fail(owner, `values.${key} would move the pods away from their identity and checks.`, "Use the namespace prop.");
    }
    if (props.gatewayApi !== undefined && !Construct.isConstruct(props.gatewayApi)) {
      fail(
        owner,
        `gatewayApi is ${JSON.stringify(props.gatewayApi)}.`,
        "Pass a new GatewayApi(stack, id, { cluster }).",
      );
    }
    this.chart = chart;
    this.repository = isLocated(chart) ? undefined : (props.repository ?? pinned.repository);
    this.version = props.version ?? (isCopy(chart) ? undefined : pinned.version);
    this.namespace = props.namespace ?? pinned.namespace;
    this.releaseName = props.releaseName ?? pinned.releaseName ?? pinned.chart;
    if (this.namespace === "kube-system" && isGke(props.cluster) && props.cluster.autopilot) {
      fail(owner, 'namespace is "kube-system", where Autopilot refuses all writes.', "Choose another.");
    }
  }

  /** Whether the chart is known to be older than this. */
  public isBefore(major: number, minor = 0): boolean {
    const [, ownMajor, ownMinor] = (isKnown(this.version) && /^v?(\d+)\.(\d+)/.exec(this.version)) || [];
    return Number(ownMajor) < major || (Number(ownMajor) === major && Number(ownMinor) < minor);
  }

  /** Options for `addWorkloadIdentity`. They follow a name that the user's values set at `path`. */
  public account(path: string, usual: string): { namespace: string; serviceAccountName: string; scope: Construct } {
    const serviceAccountName = nameAt(this.values, path) ?? usual;
    return { namespace: this.namespace, serviceAccountName, scope: this.owner };
  }

  public install({ values: own, controller, identity, stage }: Installation, id = "chart"): HelmChart {
    const { cluster, repositoryUsername, repositoryPassword, createNamespace, timeoutSeconds, dependsOn } = this.props;
    const { adopt, deleteAdopted } = this.props;
    const { images: given, nodeSelectors = [] } = this.pinned;
    const images = typeof given === "function" ? given(this.values) : given;
    const shared = { cluster, stage, namespace: this.namespace, dependsOn, createNamespace, adopt, deleteAdopted };
    const secret = images && pullSecret(this.owner, this.releaseName, shared);
    const layers = [
      ...nodeSelectors.map((path) => at(path, LINUX)),
      own,
      images ? imageValues(cluster, images, secret?.name) : {},
      ...this.overrides,
    ];
    const chart = new HelmChart(this.owner, id, {
      ...shared,
      controller,
      timeoutSeconds,
      chart: this.chart,
      repository: this.repository,
      repositoryUsername,
      repositoryPassword,
      version: this.version,
      name: this.releaseName,
      values: layers.reduce(mergeValues, {}),
    });
    // Only Terraform knows these, so the provider merges them.
    if (this.deferred) chart.resource.values = [...(chart.resource.valuesInput ?? []), json(this.deferred)];
    for (const earlier of [secret?.manifest, this.props.gatewayApi]) if (earlier) chart.node.addDependency(earlier);
    if (identity) {
      if (!isAtHome(cluster, this.owner)) cluster.stages.controllers.add(identity);
      chart.node.addDependency(identity);
    }
    return chart;
  }

  /** For the objects that belong with the chart, which are adopted as it is. */
  public host(chart: HelmChart): ConfigHost {
    const { cluster, adopt, deleteAdopted } = this.props;
    return { chart, cluster, namespace: this.namespace, adopt, deleteAdopted };
  }
}

function isCopy(chart: string): boolean {
  return isAbsolute(chart) || /^([.~]|https?:\/\/)/.test(chart);
}

/** Whether it is a path or a URL, rather than a name in a repository. */
export function isLocated(chart: string): boolean {
  return isCopy(chart) || chart.startsWith("oci://");
}

/** Any other stack is applied after the nodes, so it can have no member in an earlier stage than `controllers`. */
export function isAtHome(cluster: ICluster, construct: IConstruct): boolean {
  return TerraformStack.of(construct) === cluster.homeStack;
}

/** What a chart needs in order to run its pods as this identity, under the names that most charts use. */
export function identityValues(identity: IWorkloadIdentity | undefined): Values {
  if (!identity) return {};
  const { serviceAccountName: name, serviceAccountAnnotations: annotations, podLabels } = identity;
  // A pod gets its credentials when it is created, so a new identity must replace it.
  const podAnnotations = { "kube-lifecycle/identity": `sha1-${hcl`sha1(jsonencode(${annotations}))`}` };
  return { serviceAccount: { name, annotations }, podLabels, podAnnotations };
}
