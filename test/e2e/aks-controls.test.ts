import { KubernetesCluster } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { NatGateway } from "@cdktf/provider-azurerm/lib/nat-gateway";
import { NatGatewayPublicIpAssociation } from "@cdktf/provider-azurerm/lib/nat-gateway-public-ip-association";
import { AzurermProvider } from "@cdktf/provider-azurerm/lib/provider";
import { PublicIp } from "@cdktf/provider-azurerm/lib/public-ip";
import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { Subnet } from "@cdktf/provider-azurerm/lib/subnet";
import { SubnetNatGatewayAssociation } from "@cdktf/provider-azurerm/lib/subnet-nat-gateway-association";
import { VirtualNetwork } from "@cdktf/provider-azurerm/lib/virtual-network";
import { type App, TerraformStack } from "cdktf";
import { Project, waitFor } from "../sandbox";
import { Azure } from "../sandbox/azure";

// The configuration that people write by hand, on the bare bindings, mended one step at a time.
function plain({ outboundType = undefined as string | undefined, profile = true, role = false } = {}) {
  return (app: App) => {
    const stack = new TerraformStack(app, "plain");
    new AzurermProvider(stack, "azurerm", { features: [{}] });
    const place = { resourceGroupName: "plain", location: "westeurope" };
    const network = new VirtualNetwork(stack, "network", { ...place, name: "net", addressSpace: ["10.1.0.0/16"] });
    const subnet = new Subnet(stack, "subnet", {
      name: "nodes",
      resourceGroupName: "plain",
      virtualNetworkName: network.name,
      addressPrefixes: ["10.1.0.0/20"],
    });
    const address = new PublicIp(stack, "address", { ...place, name: "egress", allocationMethod: "Static" });
    const natGatewayId = new NatGateway(stack, "gateway", { ...place, name: "egress" }).id;
    const cluster = new KubernetesCluster(stack, "cluster", {
      ...place,
      name: "plain",
      dnsPrefix: "plain",
      identity: { type: "SystemAssigned" },
      defaultNodePool: {
        name: "system",
        vmSize: "Standard_D4s_v5",
        nodeCount: 1,
        vnetSubnetId: subnet.id,
        upgradeSettings: { maxSurge: "10%" },
      },
      networkProfile: {
        networkPlugin: "azure",
        outboundType,
        loadBalancerProfile: profile ? { managedOutboundIpCount: 1 } : undefined,
      },
      dependsOn: [
        new NatGatewayPublicIpAssociation(stack, "gateway_address", { natGatewayId, publicIpAddressId: address.id }),
        new SubnetNatGatewayAssociation(stack, "subnet_gateway", { natGatewayId, subnetId: subnet.id }),
      ],
    });
    if (!role) return;
    const { principalId } = cluster.identity;
    new RoleAssignment(stack, "role", { principalId, scope: network.id, roleDefinitionName: "Network Contributor" });
  };
}

describe("a cluster on a subnet with a NAT gateway, written with plain resources", () => {
  const outboundType = "userAssignedNATGateway";
  let azure: Azure;
  let project: Project;

  beforeAll(async () => {
    azure = await Azure.start();
    await azure.put("resourceGroups/plain");
    project = await Project.create({ ...azure.project, build: plain() });
  });
  afterAll(() => Promise.all([project?.stop(), azure?.stop()]));

  test("is refused with the default outbound type", async () => {
    const { exitCode, text } = await project.tryDeploy();
    expect(text).toContain("SubnetsAssociatedWithNATgatewayWhenOutboundTypeIsStandardLoadBalancer");
    expect(exitCode).toBe(1);
    expect(azure.resources("managedClusters")).toEqual([]);
  });

  test("then fails to start its nodes, for its load balancer profile (a rule inferred from public reports)", async () => {
    await project.synth(plain({ outboundType }));
    const { exitCode, text } = await project.tryDeploy();
    expect(text).toContain("CreateVMSSAgentPoolFailed");
    expect(exitCode).toBe(1);
    const [failed] = azure.resources("managedClusters");
    expect(failed.properties.provisioningState).toBe("Failed");
    await azure.delete(failed.id);
  });

  test("comes up without the profile, on the same identity, but gets no load balancer until it has a role", async () => {
    await project.synth(plain({ outboundType, profile: false }));
    await project.deploy();
    const { kube, cloud } = azure.kubernetes;
    const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
    await kube.api.create({ apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec });
    await azure.timeline.waitFor("azure refused LinkedAuthorizationFailed Service default/web");
    expect(cloud.loadBalancers).toEqual([]);

    await project.synth(plain({ outboundType, profile: false, role: true }));
    await project.deploy();
    await waitFor("the load balancer", () => cloud.loadBalancers.includes("Service default/web"));
  });
});
