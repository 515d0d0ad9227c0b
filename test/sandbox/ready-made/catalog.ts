/** What the real charts install, as far as order goes, under the same names. */
export interface ChartOutline {
  /** The first is the controller itself. Each has a service account of its own name, and the label `app: <name>`. */
  readonly workloads: { name: string; kind?: string; hostNetwork?: boolean }[];
  /** Where the values hold the controller's `name` and `annotations`, and the name that it has without. */
  readonly account?: { path: string; name: string };
  readonly service?: string;
  /** `group/version Kind plural`, and `Cluster` for a kind without namespaces. */
  readonly crds?: string[];
  readonly webhook?: { name: string; mutatingName?: string; mutates: string; validates: string };
}

const KARPENTER_CRDS = [
  "karpenter.sh/v1 NodePool nodepools Cluster",
  "karpenter.sh/v1 NodeClaim nodeclaims Cluster",
  "karpenter.k8s.aws/v1 EC2NodeClass ec2nodeclasses Cluster",
];

export const CATALOG: Record<string, ChartOutline> = {
  "aws-load-balancer-controller": {
    workloads: [{ name: "aws-load-balancer-controller" }],
    service: "aws-load-balancer-webhook-service",
    crds: [
      "elbv2.k8s.aws/v1beta1 TargetGroupBinding targetgroupbindings",
      "elbv2.k8s.aws/v1beta1 IngressClassParams ingressclassparams Cluster",
    ],
    webhook: { name: "aws-load-balancer-webhook", mutates: "/services", validates: "networking.k8s.io/ingresses" },
  },
  "cert-manager": {
    workloads: [{ name: "cert-manager" }, { name: "cert-manager-webhook" }],
    service: "cert-manager-webhook",
    crds: [
      "cert-manager.io/v1 Certificate certificates",
      "cert-manager.io/v1 CertificateRequest certificaterequests",
      "cert-manager.io/v1 Issuer issuers",
      "cert-manager.io/v1 ClusterIssuer clusterissuers Cluster",
      "acme.cert-manager.io/v1 Challenge challenges",
    ],
    webhook: {
      name: "cert-manager-webhook",
      mutates: "cert-manager.io/certificaterequests",
      validates: "cert-manager.io/*",
    },
  },
  "aws-ebs-csi-driver": {
    workloads: [{ name: "ebs-csi-controller" }],
    account: { path: "controller.serviceAccount", name: "ebs-csi-controller-sa" },
  },
  karpenter: { workloads: [{ name: "karpenter" }], service: "karpenter", crds: KARPENTER_CRDS },
  "karpenter-crd": { workloads: [], crds: KARPENTER_CRDS },
  traefik: {
    workloads: [{ name: "traefik" }],
    service: "traefik",
    crds: ["traefik.io/v1alpha1 IngressRoute ingressroutes", "traefik.io/v1alpha1 Middleware middlewares"],
  },
  "external-dns": {
    workloads: [{ name: "external-dns" }],
    service: "external-dns",
    crds: ["externaldns.k8s.io/v1alpha1 DNSEndpoint dnsendpoints"],
  },
  "argo-cd": {
    workloads: [{ name: "argocd-application-controller", kind: "StatefulSet" }, { name: "argocd-server" }],
    service: "argocd-server",
    crds: [
      "argoproj.io/v1alpha1 Application applications",
      "argoproj.io/v1alpha1 ApplicationSet applicationsets",
      "argoproj.io/v1alpha1 AppProject appprojects",
    ],
  },
  flux2: {
    workloads: [{ name: "flux" }],
    crds: [
      "kustomize.toolkit.fluxcd.io/v1 Kustomization kustomizations",
      "helm.toolkit.fluxcd.io/v2 HelmRelease helmreleases",
      "source.toolkit.fluxcd.io/v1 GitRepository gitrepositories",
      "source.toolkit.fluxcd.io/v1 HelmChart helmcharts",
    ],
  },
  "external-secrets": {
    workloads: [{ name: "external-secrets" }, { name: "external-secrets-webhook" }],
    service: "external-secrets-webhook",
    crds: [
      "external-secrets.io/v1 ExternalSecret externalsecrets",
      "external-secrets.io/v1 ClusterSecretStore clustersecretstores Cluster",
    ],
    webhook: {
      name: "secretstore-validate",
      mutatingName: "externalsecret-validate",
      mutates: "external-secrets.io/externalsecrets",
      validates: "external-secrets.io/clustersecretstores",
    },
  },
  "cluster-autoscaler": {
    workloads: [{ name: "cluster-autoscaler" }],
    account: { path: "rbac.serviceAccount", name: "cluster-autoscaler" },
  },
  "metrics-server": { workloads: [{ name: "metrics-server" }], service: "metrics-server" },
  "nvidia-device-plugin": { workloads: [{ name: "nvidia-device-plugin", kind: "DaemonSet" }] },
  cilium: {
    workloads: [
      { name: "cilium-operator", hostNetwork: true },
      { name: "cilium", kind: "DaemonSet", hostNetwork: true },
    ],
    account: { path: "serviceAccounts.operator", name: "cilium-operator" },
  },
};
