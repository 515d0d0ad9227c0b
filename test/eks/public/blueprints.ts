// One port for each folder in patterns/ of aws-ia/terraform-aws-eks-blueprints, but those in machine-learning.ts.
import { Patch, TaintEffect } from "../../../lib";
import {
  ArgoCd,
  AwsLoadBalancerController,
  CertManager,
  DnsZone,
  ExternalDns,
  Karpenter,
} from "../../../lib/controllers";
import { EksAccessPolicy, EksIdentityType, EksIpFamily, EksLogType } from "../../../lib/eks";
import { bare, install, KEY, POLICY, type Port, ROLE, withNodes } from "./support";

const dnsZones = [DnsZone.route53({ domain: "example.com", hostedZoneId: "Z0123456789" })];
const onPodIdentity = { identityType: EksIdentityType.POD_IDENTITY };

export const BLUEPRINTS: Record<string, Port> = {
  "agones-game-controller"(scope) {
    const cluster = bare(scope, { network: { natGateways: 1, publicAddresses: true } });
    const subnetIds = cluster.network!.publicSubnets.map(({ id }) => id);
    cluster.addNodeGroup("games", { subnetIds, minSize: 1, maxSize: 5 });
    for (const part of ["system", "metrics"]) {
      const key = `agones.dev/agones-${part}`;
      const taints = [{ key, value: "true", effect: TaintEffect.NO_EXECUTE }];
      cluster.addNodeGroup(part, { subnetIds, minSize: 1, labels: { [key]: "true" }, taints });
    }
    cluster.addIngressRule("players", { cidr: "0.0.0.0/0", protocol: "udp", port: 7000, toPort: 8000 });
    install(cluster, "agones");
  },
  "aws-vpc-cni-network-policy"(scope) {
    withNodes(scope).addAddon("vpc-cni", { configuration: { enableNetworkPolicy: "true" } });
  },
  "blue-green-upgrade"(scope) {
    const existingNetwork = { vpcId: "vpc-1", subnetIds: ["subnet-1", "subnet-2"] };
    for (const [colour, version] of Object.entries({ blue: "1.34", green: "1.35" })) {
      const cluster = withNodes(
        scope,
        { version, network: undefined, existingNetwork, prefixDelegation: true },
        {},
        colour,
      );
      new ExternalDns(scope, `${colour}-dns`, { cluster, dnsZones, ownerId: colour });
      new ArgoCd(scope, `${colour}-argo`, { cluster });
    }
  },
  bottlerocket(scope) {
    const cluster = withNodes(
      scope,
      { logTypes: Object.values(EksLogType) },
      {
        amiType: "BOTTLEROCKET_x86_64",
        releaseVersion: "1.50.0-0a1b2c3d",
        diskKmsKeyArn: KEY,
        labels: { "bottlerocket.aws/updater-interface-version": "2.0.0" },
        userData: '[settings.kernel]\nlockdown = "integrity"\n',
      },
    );
    new Karpenter(scope, "karpenter", { cluster }).addNodePool("apps", { amiAlias: "bottlerocket@latest" });
    new CertManager(scope, "cert-manager", { cluster });
    install(cluster, "bottlerocket-update-operator");
  },
  "ecr-pull-through-cache"(scope) {
    const cluster = withNodes(scope, { nodeRolePermissions: { policyArns: { cache: POLICY } } });
    cluster.addAddon("aws-ebs-csi-driver");
    const values = { image: { repository: "registry.example.com/cache/aws-load-balancer-controller" } };
    new AwsLoadBalancerController(scope, "balancers", { cluster, values });
  },
  "eks-automode"(scope) {
    const cluster = bare(scope, { autoMode: true, autoModeNodePools: [] });
    cluster.addNodePool("amd64");
    cluster.addNodePool("graviton", { requirements: { "kubernetes.io/arch": ["arm64"] }, diskSizeGb: 160 });
  },
  "external-secrets"(scope) {
    const cluster = withNodes(scope);
    const statements = [{ actions: ["secretsmanager:GetSecretValue", "ssm:GetParameter"], resources: ["*"] }];
    cluster.addWorkloadIdentity("secrets", { namespace: "external-secrets", serviceAccountName: "store", statements });
    install(cluster, "external-secrets");
  },
  "fargate-serverless"(scope) {
    const cluster = bare(scope);
    const policyArns = { logs: POLICY };
    cluster.addFargateProfile("apps", { selectors: [{ namespace: "app-*" }], policyArns });
    cluster.addFargateProfile("system", { selectors: [{ namespace: "kube-system" }], policyArns });
    cluster.addAddon("coredns", { configuration: { resources: { limits: { cpu: "0.25", memory: "256M" } } } });
    new AwsLoadBalancerController(scope, "balancers", { cluster });
  },
  "fully-private-cluster"(scope) {
    const endpoints = ["autoscaling", "ec2messages", "elasticloadbalancing", "kms", "logs", "ssm", "ssmmessages"];
    withNodes(scope, { publicEndpoint: false, network: { natGateways: 0, endpoints } });
  },
  gitops(scope) {
    const hub = withNodes(scope, { prefixDelegation: true, ...onPodIdentity }, {}, "hub");
    const statements = [{ actions: ["sts:AssumeRole", "sts:TagSession"], resources: [ROLE] }];
    hub.addWorkloadIdentity("argo", {
      namespace: "argocd",
      serviceAccountName: "argocd-application-controller",
      statements,
    });
    new ArgoCd(scope, "argo", { cluster: hub });
    withNodes(scope, {}, {}, "spoke").grantAccess("hub", { principalArn: ROLE, policy: EksAccessPolicy.CLUSTER_ADMIN });
  },
  "ipv6-eks-cluster": (scope) => withNodes(scope, { ipFamily: EksIpFamily.IPV6 }),
  istio(scope) {
    const cluster = withNodes(scope);
    new AwsLoadBalancerController(scope, "balancers", { cluster });
    install(cluster, "istio-base", "istiod", "istio-ingress");
  },
  karpenter(scope) {
    const cluster = bare(scope);
    cluster.addFargateProfile("karpenter", { selectors: [{ namespace: "karpenter" }] });
    new Karpenter(scope, "karpenter", { cluster, namespace: "karpenter" }).addNodePool("apps");
  },
  "karpenter-mng"(scope) {
    const labels = { "example.com/karpenter": "true" };
    const taints = [{ key: "CriticalAddonsOnly", effect: TaintEffect.NO_SCHEDULE }];
    const cluster = withNodes(scope, onPodIdentity, { amiType: "BOTTLEROCKET_x86_64", minSize: 2, labels, taints });
    new Karpenter(scope, "karpenter", { cluster, values: { nodeSelector: labels } }).addNodePool("apps");
  },
  kubecost(scope) {
    const cluster = withNodes(scope, {}, { spot: true, instanceTypes: ["m6i.large", "m5.large", "m5n.large"] });
    for (const name of ["aws-ebs-csi-driver", "metrics-server"]) cluster.addAddon(name);
    cluster.addWorkloadIdentity("costs", {
      namespace: "kubecost",
      serviceAccountName: "kubecost",
      policyArns: { reports: POLICY },
    });
    install(cluster, "kubecost");
  },
  "multi-tenancy-with-teams"(scope) {
    const cluster = withNodes(scope);
    for (const team of ["red", "blue"]) {
      cluster.grantAccess(team, { principalArn: `${ROLE}-${team}`, policy: EksAccessPolicy.VIEW, namespaces: [team] });
    }
  },
  "private-public-ingress"(scope) {
    const cluster = withNodes(scope, {}, { amiType: "BOTTLEROCKET_x86_64" });
    new AwsLoadBalancerController(scope, "balancers", { cluster });
    install(cluster, "ingress-external", "ingress-internal");
  },
  "privatelink-access"(scope) {
    const cluster = withNodes(scope, { publicEndpoint: false, network: { natGateways: 0 } });
    cluster.addIngressRule("load-balancer", { cidr: "10.0.0.0/16", port: 443 });
    cluster.grantAccess("client", { principalArn: ROLE, policy: EksAccessPolicy.CLUSTER_ADMIN });
  },
  "sso-iam-identity-center"(scope) {
    const cluster = withNodes(scope);
    cluster.grantAccess("operators", { principalArn: `${ROLE}-admin`, policy: EksAccessPolicy.CLUSTER_ADMIN });
    cluster.grantAccess("developers", {
      principalArn: ROLE,
      policy: EksAccessPolicy.VIEW,
      namespaces: ["default"],
      groups: ["developers"],
    });
  },
  "sso-okta"(scope) {
    const identityProvider = {
      issuerUrl: "https://id.example.com/eks",
      clientId: "eks",
      usernameClaim: "email",
      groupsClaim: "groups",
    };
    withNodes(scope, { identityProvider });
  },
  stateful(scope) {
    const nodeRolePermissions = { managedPolicyNames: ["AmazonSSMManagedInstanceCore"] };
    const extraDisks = [{ deviceName: "/dev/xvdb", sizeGb: 24 }];
    const userData = "#!/bin/sh\nmkfs.xfs /dev/xvdb && mount /dev/xvdb /var/lib/containerd\n";
    const cluster = withNodes(
      scope,
      { nodeRolePermissions },
      { diskKmsKeyArn: KEY, extraDisks, nodeConfig: {}, userData },
    );
    cluster.addNodeGroup("instance-store", {
      instanceTypes: ["m5ad.large"],
      nodeConfig: { instance: { localStorage: { strategy: "RAID0" } } },
    });
    for (const name of ["aws-ebs-csi-driver", "aws-efs-csi-driver"]) cluster.addAddon(name);
    new Patch(scope, "not-default", {
      cluster,
      target: { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", name: "gp2" },
      patch: { metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "false" } } },
    });
    install(cluster, "velero");
  },
  "tls-with-aws-pca-issuer"(scope) {
    const cluster = withNodes(scope);
    new CertManager(scope, "cert-manager", { cluster });
    const statements = [{ actions: ["acm-pca:IssueCertificate", "acm-pca:GetCertificate"], resources: ["*"] }];
    cluster.addWorkloadIdentity("issuer", { namespace: "pca-issuer", serviceAccountName: "issuer", statements });
    install(cluster, "pca-issuer");
  },
  "vpc-lattice"(scope) {
    const cluster = withNodes(scope, onPodIdentity);
    cluster.addIngressRule("lattice", { prefixListId: "pl-0a1b2c3d", protocol: "all" });
    cluster.addWorkloadIdentity("gateways", {
      namespace: "gateway-api",
      serviceAccountName: "controller",
      policyArns: { lattice: POLICY },
    });
    new ExternalDns(scope, "dns", { cluster, dnsZones, values: { sources: ["crd", "ingress"] } });
    install(cluster, "gateway-api");
  },
  "wireguard-with-cilium": (scope) => install(withNodes(scope), "cilium"),
};
