import { Fn, TerraformVariable, Testing } from "cdktf";
import { AksCni } from "../../lib/aks";
import * as all from "../../lib/controllers";
import { aks, AZURE_GROUP, eks, existing, gke, zones } from "./support";

const { DnsZone, KarpenterOperator, TraefikExposure } = all;
const token = Fn.upper("x");
const otherGroup = DnsZone.azure({
  domain: "example.org",
  id: `${AZURE_GROUP}2/providers/Microsoft.Network/dnsZones/example.org`,
});
const clusters = {
  eks,
  aks,
  gke,
  existing,
  bareEks: () => eks({ vpcCni: false, bootstrapSelfManagedAddons: false }),
  bareAks: () => aks({ cni: AksCni.bringYourOwn() }),
};

function create(name: string, on: keyof typeof clusters, props: object = {}) {
  const { stack, cluster } = clusters[on]();
  return new (all as any)[name](stack, "it", { cluster, ...props });
}

test.each<[string, keyof typeof clusters, object, string]>([
  ["AwsLoadBalancerController", "aks", {}, 'It runs only on EKS, but the platform of main/cluster is "aks"'],
  ["EbsCsiDriver", "gke", {}, "It runs only on EKS"],
  ["Karpenter", "existing", {}, "Pass an EksCluster or an ExistingEksCluster."],
  ["Karpenter", "eks", { version: "1.8.2" }, "version is 1.8.2, which is too old for this cluster. Use 1.9 or later."],
  ["Karpenter", "eks", { replicas: 0 }, "replicas is 0"],
  ["Cilium", "aks", {}, "Create the cluster with cni: AksCni.bringYourOwn()."],
  ["Cilium", "gke", {}, "Create the cluster with dataplaneV2: false."],
  ["Cilium", "existing", {}, "podCidr is missing"],
  ["Cilium", "bareAks", { podCidr: "10.1.0.0" }, "which is not an IPv4 range"],
  ["Cilium", "bareEks", { podCidr: "10.1.0.0/16" }, "podCidr is set, but on EKS and GKE"],
  ["EbsCsiDriver", "eks", { kmsKeyArn: "alias/ebs" }, "Use a key's ARN, not an alias."],
  ["EbsCsiDriver", "eks", { storageClass: { name: "GP3" } }, 'The name is "GP3"'],
  ["CertManager", "gke", { dnsZones: [zones.eks] }, "Use DnsZone.google, or leave dnsZones out"],
  ["CertManager", "existing", { dnsZones: [zones.aks] }, 'the platform "existing" can be given no permissions'],
  ["CertManager", "aks", { dnsZones: [zones.aks, zones.aks] }, "The zone example.com is given twice."],
  [
    "CertManager",
    "eks",
    { dnsZones: [DnsZone.route53({ domain: "a.com", hostedZoneId: "*" })] },
    'hostedZoneId of a.com is "*"',
  ],
  [
    "CertManager",
    "eks",
    { dnsZones: [DnsZone.route53({ domain: token, hostedZoneId: "Z1" })] },
    "A zone's domain is a token",
  ],
  [
    "ExternalDns",
    "gke",
    { dnsZones: [DnsZone.google({ domain: "a.com", name: "a.com" })] },
    "the zone's name, not its domain",
  ],
  ["ExternalDns", "eks", {}, "It has no zone to manage."],
  ["ExternalDns", "aks", { dnsZones: [zones.aks, otherGroup] }, "looks in one resource group only"],
  ["ExternalDns", "existing", { values: { provider: { name: "cloudflare" } } }, "ownerId is missing."],
  ["ExternalDns", "eks", { dnsZones: [zones.eks], ownerId: "a,b=c" }, 'ownerId is "a,b=c"'],
  ["ExternalDns", "eks", { dnsZones: [zones.eks], values: { interval: "5m" } }, "Use intervalSeconds."],
  ["Traefik", "existing", { exposure: TraefikExposure.INTERNAL }, "values.service.annotations"],
  ["Traefik", "existing", { exposure: "private" }, 'exposure is "private"'],
  ["ArgoCd", "existing", { values: "server: {}" }, "values is not a map."],
  ["ArgoCd", "existing", { values: { namespaceOverride: "other" } }, "Use the namespace prop."],
  ["ArgoCd", "existing", { repository: "mirror.example.com" }, "Use an https:// or oci:// URL."],
  ["ArgoCd", "existing", { chart: "./argo-cd", repository: "https://example.com" }, "but repository is set too"],
])("%s on %s refuses %j", (name, on, props, message) => {
  expect(() => create(name, on, props)).toThrow(new RegExp(`^\\[main/it\\] .*${message.replace(/[.*()]/g, "\\$&")}`));
});

test.each<[string, object, string]>([
  ["Apps", {}, 'The name is "Apps"'],
  [token, {}, "The name is a token"],
  ["a", { weight: 101 }, "weight is 101"],
  ["a", { instanceTypes: [] }, "instanceTypes is empty"],
  ["a", { amiAlias: "al2023" }, 'amiAlias is "al2023"'],
  ["a", { expireAfter: "30d" }, 'expireAfter is "30d"'],
  ["a", { labels: { "karpenter.sh/nodepool": "b" } }, "is reserved"],
  ["a", { requirements: [{ key: "k" }] }, "Give it at least one value."],
  ["a", { requirements: [{ key: "k", operator: KarpenterOperator.LESS_THAN, values: ["x"] }] }, "one whole number"],
])("the node pool %s refuses %j", (name, options, message) => {
  expect(() => create("Karpenter", "eks").addNodePool(name, options)).toThrow(message);
});

test.each([
  [{}, "Give it an ingressClassName, or give cert-manager dnsZones."],
  [{ ingressClassName: "a", email: "me" }, 'email is "me"'],
  [{ ingressClassName: "a", staging: true, server: "https://example.com" }, "both staging and a server"],
])("an ACME issuer refuses %j", (options, message) => {
  expect(() => create("CertManager", "existing").addAcmeIssuer("acme", options)).toThrow(message);
});

test("two rivals are refused at synth", () => {
  const ebs = eks();
  new all.EbsCsiDriver(ebs.stack, "ebs", { cluster: ebs.cluster });
  ebs.cluster.addAddon("aws-ebs-csi-driver");
  expect(() => Testing.synth(ebs.stack)).toThrow('conflicts with main/cluster/addon-aws-ebs-csi-driver over "ebs-csi"');

  const { stack, cluster } = existing();
  for (const id of ["one", "two"]) new all.Traefik(stack, id, { cluster, releaseName: id });
  expect(() => Testing.synth(stack)).toThrow('over "default-ingress-class"');
});

test("checks skip tokens", () => {
  const { stack, cluster } = eks();
  const { stringValue: text, numberValue: number, listValue: list } = new TerraformVariable(stack, "input", {});
  const dnsZones = [DnsZone.route53({ domain: "example.com", hostedZoneId: text })];
  const source = { cluster, version: text, repository: text };
  new all.EbsCsiDriver(stack, "ebs", { ...source, kmsKeyArn: text });
  new all.ExternalDns(stack, "dns", { ...source, dnsZones, ownerId: text });
  new all.CertManager(stack, "certs", { ...source, dnsZones }).addAcmeIssuer("acme", { email: text, server: text });
  const pool = { subnetIds: list, instanceTypes: list, weight: number, cpuLimit: number, expireAfter: text };
  const sizes = { memoryLimitGib: number, diskSizeGb: number };
  new all.Karpenter(stack, "karpenter", { ...source, replicas: number }).addNodePool("apps", { ...pool, ...sizes });
  const json = Testing.synth(stack);
  expect(json).toContain("[for id in var.input : { id = id }]");
  expect(json).not.toMatch(/TfToken|e\+298/);
});
