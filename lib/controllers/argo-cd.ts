import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { DrainStep, HelmChart, ICluster } from "..";
import { ChartSource } from "./support/chart";
import { ChartOptions } from "./support/options";

const CHART = {
  repository: "https://argoproj.github.io/argo-helm",
  chart: "argo-cd",
  version: "10.1.1",
  namespace: "argocd",
  releaseName: "argocd",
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

  public constructor(scope: Construct, id: string, props: ArgoCdProps) {
    super(scope, id);
    const source = new ChartSource(this, props, CHART);
    const step = DrainStep.GITOPS;
    this.chart = source.install({
      values: { global: { domain: props.domain } },
      controller: {
        provides: ["gitops"],
        // Its applications may use any of these, on their way in and on their way out.
        after: ["dns", "load-balancer", "ingress", "cert-manager", "external-dns", "ebs-csi", "karpenter"],
        crds: ["applications", "applicationsets", "appprojects"].map((plural) => `${plural}.${apiGroup}`),
        finalizes: [
          { apiGroup, kind: "Application", finalizers: [CASCADE, ...HOOKS] },
          { apiGroup, kind: "ApplicationSet", finalizers: [CASCADE] },
          { apiGroup, kind: "AppProject", finalizers: [CASCADE] },
        ],
        drains: [
          { step, apiGroup, kind: "ApplicationSet", orphanDependents: true },
          {
            ...{ step, apiGroup, kind: "Application" },
            cascadeFinalizer: CASCADE,
            suspendPatch: { spec: { syncPolicy: { automated: null } } },
          },
          { step, apiGroup, kind: "AppProject" },
        ],
      },
    });
    this.resource = this.chart.resource;
    this.namespace = source.namespace;
  }
}
