import { EksPodIdentityAssociation } from "@cdktf/provider-aws/lib/eks-pod-identity-association";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { KubernetesCluster } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { KubernetesClusterNodePool } from "@cdktf/provider-azurerm/lib/kubernetes-cluster-node-pool";
import { NatGatewayPublicIpAssociation } from "@cdktf/provider-azurerm/lib/nat-gateway-public-ip-association";
import { RoleAssignment } from "@cdktf/provider-azurerm/lib/role-assignment";
import { Subnet } from "@cdktf/provider-azurerm/lib/subnet";
import { SubnetNatGatewayAssociation } from "@cdktf/provider-azurerm/lib/subnet-nat-gateway-association";
import { UserAssignedIdentity } from "@cdktf/provider-azurerm/lib/user-assigned-identity";
import { ContainerNodePool } from "@cdktf/provider-google/lib/container-node-pool";
import { ProjectIamMember } from "@cdktf/provider-google/lib/project-iam-member";
import { ServiceAccount } from "@cdktf/provider-google/lib/service-account";
import { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformStack } from "cdktf";
import { check, plainCluster, plainNodes, plainProviders } from "../support";

const place = { resourceGroupName: "rg", location: "westeurope" };
const aks = (stack: TerraformStack, config: object) =>
  new KubernetesCluster(stack, "aks", { ...place, name: "aks", defaultNodePool: { name: "system" }, ...config });

describe("unordered-grant", () => {
  const role = (stack: TerraformStack) => new IamRole(stack, "role", { name: "demo", assumeRolePolicy: "{}" });
  const attach = (stack: TerraformStack, name: string) =>
    new IamRolePolicyAttachment(stack, "grant", { role: name, policyArn: "p" });
  const identity = (stack: TerraformStack) => new UserAssignedIdentity(stack, "identity", { ...place, name: "aks" });

  type After = (grant: any) => { dependsOn: any[] };
  test.each<[string, (stack: TerraformStack, after: After) => unknown]>([
    [
      "a cluster",
      (s, after) => {
        const { arn, name } = role(s);
        plainCluster(s, "eks", { roleArn: arn, ...after(attach(s, name)) });
      },
    ],
    [
      "a node group whose role is granted by its literal name",
      (s, after) => plainNodes(s, "eks", { nodeRoleArn: role(s).arn, ...after(attach(s, "demo")) }),
    ],
    [
      "a chart with the role in its values",
      (s, after) => {
        const { arn, id } = role(s);
        const grant = new IamRolePolicy(s, "grant", { role: id, policy: "{}" });
        plainProviders(s, "https://k8s.example.com");
        new Release(s, "chart", { name: "a", chart: "a", values: [`role: ${arn}`], ...after(grant) });
      },
    ],
    [
      "a chart that gets the role through Pod Identity",
      (s, after) => {
        const { arn: roleArn, name } = role(s);
        const binding = { clusterName: "eks", namespace: "a", serviceAccount: "a", roleArn };
        const dependsOn = [new EksPodIdentityAssociation(s, "binding", binding), ...after(attach(s, name)).dependsOn];
        plainProviders(s, "https://k8s.example.com");
        new Release(s, "chart", { name: "a", chart: "a", dependsOn });
      },
    ],
    [
      "an AKS cluster",
      (s, after) => {
        const { id, principalId } = identity(s);
        const grant = new RoleAssignment(s, "grant", { principalId, scope: "subnet" });
        aks(s, { identity: { type: "UserAssigned", identityIds: [id] }, ...after(grant) });
      },
    ],
    [
      "an AKS pool on a subnet of its own, whose grant the cluster need not wait for",
      (s, after) => {
        const { id, principalId } = identity(s);
        const grant = new RoleAssignment(s, "grant", { principalId, scope: "subnet" });
        const kubernetesClusterId = aks(s, { identity: { type: "UserAssigned", identityIds: [id] } }).id;
        new KubernetesClusterNodePool(s, "pool", {
          name: "apps",
          kubernetesClusterId,
          vnetSubnetId: "subnet",
          ...after(grant),
        });
      },
    ],
    [
      "a GKE pool",
      (s, after) => {
        const { email } = new ServiceAccount(s, "account", { accountId: "nodes" });
        const grant = new ProjectIamMember(s, "grant", { project: "p", role: "r", member: `serviceAccount:${email}` });
        new ContainerNodePool(s, "pool", { cluster: "gke", nodeConfig: { serviceAccount: email }, ...after(grant) });
      },
    ],
  ])("%s", (_, build) => {
    expect(check((s) => build(s, () => ({ dependsOn: [] })))).toEqual(["warning unordered-grant s/grant"]);
    expect(check((s) => build(s, (grant) => ({ dependsOn: [grant] })))).toEqual([]);
  });

  test("a grant on the cluster itself cannot come before it", () => {
    const found = check((s) => {
      const { id, principalId } = identity(s);
      const cluster = aks(s, { identity: { type: "UserAssigned", identityIds: [id] } });
      new RoleAssignment(s, "grant", { principalId, scope: cluster.id });
    });
    expect(found).toEqual([]);
  });
});

test.each([
  ["userAssignedNATGateway", { managedOutboundIpCount: 1 }, ["error aks-nat-with-lb-profile s/aks"]],
  ["managedNATGateway", { managedOutboundIpCount: 1 }, ["warning aks-nat-with-lb-profile s/aks"]],
  ["userAssignedNATGateway", undefined, []],
  ["loadBalancer", { managedOutboundIpCount: 1 }, []],
])("aks-nat-with-lb-profile: %s with the profile %j", (outboundType, loadBalancerProfile, expected) => {
  expect(
    check((s) => aks(s, { networkProfile: { networkPlugin: "azure", outboundType, loadBalancerProfile } })),
  ).toEqual(expected);
});

test.each([
  [["system", "ip"], ["apps"], []],
  [["system"], ["apps", "ip"], ["aks"]],
  [["ip"], ["apps"], ["aks"]],
  [["system", "ip"], [], ["pool"]],
])("aks-before-egress: the cluster after %j and a pool after %j", (ofCluster, ofPool, expected) => {
  const found = check((s) => {
    const after = (ids: string[]): any[] => ids.map((id) => s.node.findChild(id));
    const subnet = (name: string) => {
      const { id } = new Subnet(s, `${name}-subnet`, { ...place, name, virtualNetworkName: "v", addressPrefixes: [] });
      new SubnetNatGatewayAssociation(s, name, { subnetId: id, natGatewayId: "nat" });
      return id;
    };
    new NatGatewayPublicIpAssociation(s, "ip", { natGatewayId: "nat", publicIpAddressId: "ip" });
    const cluster = aks(s, {
      defaultNodePool: { name: "system", vnetSubnetId: subnet("system") },
      networkProfile: { networkPlugin: "azure", outboundType: "userAssignedNATGateway" },
      dependsOn: after(ofCluster),
    });
    const vnetSubnetId = subnet("apps");
    new KubernetesClusterNodePool(s, "pool", {
      name: "apps",
      kubernetesClusterId: cluster.id,
      vnetSubnetId,
      dependsOn: after(ofPool),
    });
  });
  expect(found).toEqual(expected.map((id) => `warning aks-before-egress s/${id}`));
});

describe("create-before-destroy", () => {
  const lifecycle = { createBeforeDestroy: true };

  test("after the cluster", () => {
    expect(check((s) => plainNodes(s, plainCluster(s).name, { lifecycle }))).toEqual([
      "warning create-before-destroy s/nodes",
    ]);
  });

  test("before the cluster, or in a later stack", () => {
    const role = (stack: TerraformStack) => new IamRole(stack, "role", { assumeRolePolicy: "{}", lifecycle });
    expect(check((s) => plainCluster(s, "eks", { roleArn: role(s).arn }))).toEqual([]);
    expect(
      check((s, app) => plainNodes(s, plainCluster(new TerraformStack(app, "infra")).name, { lifecycle })),
    ).toEqual([]);
  });
});
