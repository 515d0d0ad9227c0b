import { TerraformOutput, TerraformVariable } from "cdktf";
import { AksCni, AksEgress, AksNetworkPolicy, AksOsSku, AksSkuTier } from "../../lib/aks";
import {
  APP_GATEWAY_ID,
  aks,
  azureStack,
  KEY_ID,
  LOGS_ID,
  NETWORK_ID,
  PUBLIC_ZONE_ID,
  resources,
  synth,
  vmSize,
  ZONE_ID,
} from "./support";

const settings = (props: object) => resources(synth(aks(props)), "kubernetes_cluster")[0];
const roles = (cluster: any) =>
  resources(synth(cluster), "role_assignment").map((r) => [r.role_definition_name, r.scope]);
const pool = (options: object, props = {}) => {
  const stack = azureStack();
  stack.addOverride("terraform.required_providers.azurerm.version", ">= 4.57");
  aks(props, stack).addNodePool("apps", { vmSize, ...options });
  return resources(synth(stack), "kubernetes_cluster_node_pool")[0];
};
const calico = { cni: AksCni.overlay({ policy: AksNetworkPolicy.CALICO }) };
const windows = { osSku: AksOsSku.WINDOWS_2022 };
const subnetId = `${NETWORK_ID}/subnets/front`;

test.each<[string, object]>([
  ['needs azurerm 4.57 or later, but the stack asks for "4.55.0"', { nodeAutoProvisioning: true }],
  ["does not work with the policy CALICO", { nodeAutoProvisioning: true, ...calico }],
  ["Microsoft.Monitor/accounts", { managedPrometheus: { workspaceId: LOGS_ID } }],
  ["but no keyVaultId", { customerKeys: { secretsKeyId: KEY_ID } }],
  ["with its version", { customerKeys: { secretsKeyId: "https://keys.vault.invalid/keys/etcd" } }],
  ["keyVaultDriver.vaultIds.a", { keyVaultDriver: { vaultIds: { a: LOGS_ID } } }],
  [
    "one resource group",
    { managedIngress: { dnsZoneIds: { a: PUBLIC_ZONE_ID, b: PUBLIC_ZONE_ID.replace("shared", "b") } } },
  ],
  ["exactly one of subnetCidr and subnetId", { applicationGateway: { gatewayId: APP_GATEWAY_ID } }],
  ["Use a /24 or smaller", { applicationGateway: { subnetCidr: "10.224.64.0/23" } }],
  ["overlaps applicationGateway.subnetCidr", { applicationGateway: { subnetCidr: "10.224.1.0/24" } }],
  ["is outside the network", { apiServerVnetIntegration: { cidr: "10.9.0.0/28" } }],
  ["exactly one of cidr and subnetId", { apiServerVnetIntegration: {} }],
  ["AKS manages the network", { apiServerVnetIntegration: { subnetId }, egress: AksEgress.managedNatGateway() }],
  ["a system pool runs Linux", { systemPool: windows }],
  ["Keep publicAccessCidrs", { publicAccessCidrs: ["10.0.0.0/8"], authorizedIpRanges: ["10.0.0.0/8"] }],
])("a cluster is refused: %s", (message, props) => {
  expect(() => settings(props)).toThrow(message);
});

test.each<[string, object, object]>([
  ["does not support with Cilium", windows, {}],
  ["at most 6 characters", { ...windows, name: "windows" }, calico],
  ["sysctls is set on a Windows pool", { ...windows, sysctls: {} }, calico],
  ["autoscales, but the cluster has nodeAutoProvisioning", { maxSize: 3 }, { nodeAutoProvisioning: true }],
  ["has no GPU", { gpuDriver: true }, {}],
  ["which AKS does not let you set", { sysctls: { "kernel.panic": "1" } }, {}],
  ["two ports", { sysctls: { "net.ipv4.ip_local_port_range": "1024" } }, {}],
])("a pool is refused: %s", (message, options, props) => {
  expect(() => pool(options, props)).toThrow(message);
});

test("the common names give what AKS's own do", () => {
  expect(pool({ diskSizeGb: 64 })).toEqual(pool({ osDiskSizeGb: 64 }));
  const ranges = (name: string) => settings({ [name]: ["192.0.2.0/24"] }).api_server_access_profile;
  expect(ranges("publicAccessCidrs")).toEqual(ranges("authorizedIpRanges"));
  const cluster = aks();
  new TerraformOutput(cluster.homeStack, "endpoint", { value: cluster.endpoint });
  expect(synth(cluster).output.endpoint.value).toMatch(/^\$\{local\.aks_host_/);
});

test("only the Premium tier has long-term support", () => {
  const plans = [AksSkuTier.PREMIUM, AksSkuTier.STANDARD].map((skuTier) => settings({ skuTier }).support_plan);
  expect(plans).toEqual(["AKSLongTermSupport", undefined]);
});

test("kernel settings go by their usual names, and a Windows pool can be rotated", () => {
  const sysctls = {
    "fs.aio-max-nr": "65536",
    "net.ipv4.tcp_tw_reuse": "1",
    "net.ipv4.neigh.default.gc_thresh1": "256",
  };
  expect(pool({ sysctls }).linux_os_config.sysctl_config).toEqual({
    fs_aio_max_nr: 65536,
    net_ipv4_tcp_tw_reuse: true,
    net_ipv4_neigh_default_gc_thresh1: 256,
  });
  expect(pool(windows, calico)).toMatchObject({
    os_type: "Windows",
    temporary_name_for_rotation: expect.stringMatching(/^.{6}$/),
  });
});

test("a gateway of your own gets the controller three roles", () => {
  expect(roles(aks({ applicationGateway: { gatewayId: APP_GATEWAY_ID, subnetId } }))).toEqual(
    expect.arrayContaining([
      ["Contributor", APP_GATEWAY_ID],
      ["Reader", expect.stringMatching(/resourceGroups\/shared$/)],
      ["Network Contributor", subnetId],
    ]),
  );
});

test("managed ingress gets the role that suits each zone, and the drain spares it beside your own exclusions", () => {
  const stack = azureStack();
  const later = new TerraformVariable(stack, "zone", {}).stringValue;
  const managedIngress = { dnsZoneIds: { open: PUBLIC_ZONE_ID, closed: ZONE_ID, later } };
  const cluster = aks({ managedIngress, drain: { excludeNamespaces: ["mine"] } }, stack);
  expect(roles(cluster)).toEqual(
    expect.arrayContaining([
      ["DNS Zone Contributor", PUBLIC_ZONE_ID],
      ["Private DNS Zone Contributor", ZONE_ID],
      [expect.stringContaining("privatednszones"), "${var.zone}"],
    ]),
  );
  expect(JSON.stringify(synth(cluster))).toContain('["mine","app-routing-system"]');
});
