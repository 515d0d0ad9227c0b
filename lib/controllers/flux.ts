import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { DrainRule, DrainStep, HelmChart, ICluster, Manifest } from "..";
import { checkInteger, fail } from "../util/errors";
import { ChartSource } from "./support/chart";
import { ConfigHost } from "./support/config";
import { BEFORE_GITOPS, checkGit, GitBootstrapOptions, gitSecret, installBootstrap } from "./support/git";
import { ChartOptions } from "./support/options";

const IMAGES = {
  cli: "flux-cli",
  helmController: "helm-controller",
  imageAutomationController: "image-automation-controller",
  imageReflectionController: "image-reflector-controller",
  kustomizeController: "kustomize-controller",
  notificationController: "notification-controller",
  sourceController: "source-controller",
  sourceWatcher: "source-watcher",
};
const CHART = {
  repository: "https://fluxcd-community.github.io/helm-charts",
  chart: "flux2",
  version: "2.18.3",
  namespace: "flux-system",
  releaseName: "flux",
  images: {
    repositories: Object.fromEntries(
      Object.entries(IMAGES).map(([part, name]) => [`${part}.image`, `ghcr.io/fluxcd/${name}`]),
    ),
    pullSecrets: ["imagePullSecrets"],
  },
  nodeSelectors: [...Object.keys(IMAGES), "crds.migration"].map((part) => `${part}.nodeSelector`),
};

const SUSPENSION = {
  suspendPatch: {
    // Otherwise a parent that is still running undoes the suspension, if Git says `suspend: false`.
    metadata: { annotations: { "kustomize.toolkit.fluxcd.io/reconcile": "disabled" } },
    spec: { suspend: true },
  },
  cascadeFinalizer: "finalizers.fluxcd.io",
};
/** Each kind goes before those that it uses, or would create again. */
const DRAINS: DrainRule[] = [
  ...rules("kustomize.toolkit", "Kustomization", SUSPENSION),
  ...rules("helm.toolkit", "HelmRelease", SUSPENSION),
  ...rules("source.extensions", "ArtifactGenerator"),
  ...rules("source.toolkit", "HelmChart GitRepository OCIRepository HelmRepository Bucket ExternalArtifact"),
  ...rules("image.toolkit", "ImageUpdateAutomation ImagePolicy ImageRepository"),
  ...rules("notification.toolkit", "Receiver Alert Provider"),
];

function rules(group: string, kinds: string, more: Partial<DrainRule> = {}): DrainRule[] {
  return kinds.split(" ").map((kind) => ({ step: DrainStep.GITOPS, apiGroup: `${group}.fluxcd.io`, kind, ...more }));
}

export interface FluxProps extends ChartOptions {
  /** The cluster to install it on. */
  readonly cluster: ICluster;
}

export interface FluxBootstrapOptions extends GitBootstrapOptions {
  /**
   * The Git server's public keys, as `ssh-keyscan` prints them.
   * @default - none. It is required with `sshPrivateKey`
   */
  readonly knownHosts?: string;
  /**
   * How often Flux looks for a new commit.
   * @default 60
   */
  readonly intervalSeconds?: number;
}

/** Flux, on any cluster. A drain stops its Kustomizations and HelmReleases first, as they would bring things back. */
export class Flux extends Construct {
  /** Its Helm chart. */
  public readonly chart: HelmChart;
  /** The chart's release, for overrides. */
  public readonly resource: Release;
  /** Where it runs, and where its bootstraps go. */
  public readonly namespace: string;
  private readonly host: ConfigHost;

  public constructor(scope: Construct, id: string, props: FluxProps) {
    super(scope, id);
    const source = new ChartSource(this, props, CHART);
    this.chart = source.install({
      values: {},
      controller: {
        provides: ["gitops", "flux"],
        conflicts: ["flux"],
        after: BEFORE_GITOPS,
        drains: DRAINS,
      },
    });
    this.resource = this.chart.resource;
    this.namespace = source.namespace;
    this.host = source.host(this.chart);
  }

  /** A GitRepository and a Kustomization in `workloads` that keep the cluster in step with a folder of a repository. */
  public addBootstrap(name: string, options: FluxBootstrapOptions): Manifest {
    checkGit(this, name, options);
    const { cluster } = this.host;
    const { url, path = ".", branch = "main", tag, commit, prune = false, knownHosts, intervalSeconds = 60 } = options;
    checkInteger(this, "intervalSeconds", intervalSeconds, 1);
    if (!options.sshPrivateKey !== !knownHosts) {
      const remedy = "Give both, with what ssh-keyscan prints for the Git server, or neither.";
      fail(this, `The bootstrap "${name}" has only one of sshPrivateKey and knownHosts.`, remedy);
    }
    const secret = gitSecret(name, options, "identity", { known_hosts: knownHosts });
    const repository = {
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "GitRepository",
      metadata: { name },
      spec: {
        url,
        ref: commit ? { commit } : tag ? { tag } : { branch },
        interval: `${intervalSeconds}s`,
        secretRef: secret?.metadata,
        provider: options.githubApp && "github",
      },
    };
    const kustomization = {
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata: { name },
      spec: {
        sourceRef: { kind: repository.kind, name },
        path,
        prune,
        interval: "10m",
        retryInterval: "1m",
        // Without the program, nothing would check what its deletion takes along.
        deletionPolicy: cluster.orderingOnly ? "Orphan" : undefined,
      },
    };
    const objects = [...(secret ? [secret] : []), repository, kustomization];
    return installBootstrap(this, name, this.host, objects);
  }
}
