import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { DrainStep, HelmChart, ICluster, Manifest } from "..";
import { ChartSource } from "./support/chart";
import { ConfigHost } from "./support/config";
import { BEFORE_GITOPS, checkGit, GitBootstrapOptions, gitSecret, installBootstrap } from "./support/git";
import { ChartOptions } from "./support/options";

const CHART = {
  repository: "https://argoproj.github.io/argo-helm",
  chart: "argo-cd",
  version: "10.1.1",
  namespace: "argocd",
  releaseName: "argocd",
  images: {
    repositories: {
      "global.image.repository": "quay.io/argoproj/argocd",
      "dex.image.repository": "ghcr.io/dexidp/dex",
      "server.extensions.image.repository": "quay.io/argoprojlabs/argocd-extension-installer",
      "redis.image.repository": "public.ecr.aws/docker/library/redis",
      "redis.exporter.image.repository": "ghcr.io/oliver006/redis_exporter",
      "redis-ha.image.repository": "public.ecr.aws/docker/library/redis",
      "redis-ha.exporter.image": "ghcr.io/oliver006/redis_exporter",
      "redis-ha.haproxy.image.repository": "public.ecr.aws/docker/library/haproxy",
      "redis-ha.sysctlImage.registry": "public.ecr.aws/docker/library",
      "redis-ha.configmapTest.image.repository": "docker.io/koalaman/shellcheck",
    },
    pullSecrets: ["global.imagePullSecrets", "redis-ha.imagePullSecrets", "redis-ha.haproxy.imagePullSecrets"],
  },
};
const apiGroup = "argoproj.io";
const CASCADE = "resources-finalizer.argocd.argoproj.io";
const HOOKS = ["pre-delete-finalizer.argocd.argoproj.io", "post-delete-finalizer.argocd.argoproj.io"];

export interface ArgoCdProps extends ChartOptions {
  /** The cluster to install it on. */
  readonly cluster: ICluster;
  /**
   * The host name of its web interface, for its links and, if `values` turn it on, its Ingress.
   * @default - the chart's placeholder
   */
  readonly domain?: string;
}

/** Argo CD, on any cluster. A drain stops its applications first, as they would bring back whatever else it deletes. */
export class ArgoCd extends Construct {
  /** Its Helm chart. */
  public readonly chart: HelmChart;
  /** The chart's release, for overrides. */
  public readonly resource: Release;
  /** Where its Applications go. */
  public readonly namespace: string;
  private readonly host: ConfigHost;

  public constructor(scope: Construct, id: string, props: ArgoCdProps) {
    super(scope, id);
    const source = new ChartSource(this, props, CHART);
    const step = DrainStep.GITOPS;
    this.chart = source.install({
      values: { global: { domain: props.domain } },
      controller: {
        provides: ["gitops"],
        after: BEFORE_GITOPS,
        finalizes: [
          { apiGroup, kind: "Application", finalizers: [CASCADE, ...HOOKS] },
          { apiGroup, kind: "ApplicationSet", finalizers: [CASCADE] },
          { apiGroup, kind: "AppProject", finalizers: [CASCADE] },
        ],
        drains: [
          { step, apiGroup, kind: "ApplicationSet", orphanDependents: true },
          {
            step,
            apiGroup,
            kind: "Application",
            cascadeFinalizer: CASCADE,
            suspendPatch: { spec: { syncPolicy: { automated: null } } },
          },
          { step, apiGroup, kind: "AppProject" },
        ],
      },
    });
    this.resource = this.chart.resource;
    this.namespace = source.namespace;
    this.host = source.host(this.chart);
  }

  /** An Application in `workloads` that keeps the cluster in step with a folder of a Git repository. */
  public addBootstrap(name: string, options: GitBootstrapOptions): Manifest {
    checkGit(this, name, options);
    const { cluster, namespace } = this.host;
    const { url, path = ".", branch = "main", tag, commit, prune = false } = options;
    const secret = gitSecret(name, options, "sshPrivateKey", { type: "git", url });
    const labels = { "argocd.argoproj.io/secret-type": "repository" };
    const application = {
      apiVersion: `${apiGroup}/v1alpha1`,
      kind: "Application",
      // Without the program, nothing would check what its deletion takes along.
      metadata: { name, finalizers: prune && !cluster.orderingOnly ? [CASCADE] : undefined },
      spec: {
        project: "default",
        source: { repoURL: url, path, targetRevision: commit ?? tag ?? branch },
        destination: { server: "https://kubernetes.default.svc", namespace },
        syncPolicy: { automated: { prune, selfHeal: true } },
      },
    };
    const secrets = secret ? [{ ...secret, metadata: { ...secret.metadata, labels } }] : [];
    return installBootstrap(this, name, this.host, [...secrets, application]);
  }
}
