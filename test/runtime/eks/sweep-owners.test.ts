import { instanceOf, isBalancerGroup, isClusterGroup, isOwnInterface } from "../../../lib/runtime/eks/sweep-owners";

const owner = { clusterName: "demo", vpcId: "vpc-1" };
const tags = (values: object) => Object.entries(values).map(([Key, Value]) => ({ Key, Value }));
const eni = (Description: string, values: object, GroupId = "sg-other", VpcId = "vpc-1") => ({
  NetworkInterfaceId: "eni-1",
  VpcId,
  Description,
  TagSet: tags(values),
  Groups: [{ GroupId }],
});
const NAME = "cluster.k8s.amazonaws.com/name";
const NODE = { "node.k8s.amazonaws.com/instance_id": "i-0a" };

test.each([
  ["the VPC CNI's", true, eni("aws-K8S-i-0a", { [NAME]: "demo" })],
  ["the VPC CNI's, unnamed but in the cluster's group", true, eni("aws-K8S-i-0a", NODE, "sg-own")],
  ["Cilium's", true, eni("Cilium-CNI (i-0a)", { "io.cilium/cluster-name": "demo" })],
  ["a pod's branch", true, eni("aws-k8s-branch-eni", { "kubernetes.io/cluster/demo": "owned" })],
  ["the control plane's", true, eni("Amazon EKS demo", {}, "sg-own")],
  ["an unnamed one in another group", false, eni("aws-K8S-i-0a", NODE)],
  ["an untagged one in the cluster's group", false, eni("aws-K8S-i-0a", {}, "sg-own")],
  ["another cluster's, even in this one's group", false, eni("aws-K8S-i-0a", { ...NODE, [NAME]: "demo-2" }, "sg-own")],
  ["one of a namesake in another VPC", false, eni("aws-K8S-i-0a", { [NAME]: "demo" }, "sg-own", "vpc-2")],
  ["a user's own, with the cluster's tag and group", false, eni("database", { [NAME]: "demo" }, "sg-own")],
  ["another Cilium's", false, eni("Cilium-CNI (i-0a)", { "io.cilium/cluster-name": "default" }, "sg-own")],
  ["a shared branch", false, eni("aws-k8s-branch-eni", { "kubernetes.io/cluster/demo": "shared" })],
  ["another control plane's", false, eni("Amazon EKS demo-2", {}, "sg-own")],
])("an interface that is %s: own is %s", (_, own, candidate) => {
  expect(isOwnInterface(candidate, owner, ["sg-own"])).toBe(own);
});

test("an interface's instance is the one that holds it, or else the one that it was made for", () => {
  expect(instanceOf(eni("aws-K8S-i-0a", {}))).toBe("i-0a");
  expect(instanceOf(eni("Cilium-CNI (i-0b)", {}))).toBe("i-0b");
  expect(instanceOf({ ...eni("aws-K8S-i-0a", {}), Attachment: { InstanceId: "i-0c" } })).toBe("i-0c");
  expect(instanceOf(eni("Amazon EKS demo", {}))).toBeUndefined();
});

test("a security group is the cluster's only by a mark that a user's own would not have", () => {
  const group = (GroupName: string, Description: string, values: object, VpcId = "vpc-1") => {
    const candidate = { GroupId: "sg-1", GroupName, Description, VpcId, Tags: tags(values) };
    return isClusterGroup(candidate, owner) || isBalancerGroup(candidate, owner);
  };
  expect(group("eks-cluster-sg-demo-1", "", { "aws:eks:cluster-name": "demo" })).toBe(true);
  expect(group("eks-cluster-sg-demo-1", "", { "aws:eks:cluster-name": "demo" }, "vpc-2")).toBe(false);
  expect(group("eks-cluster-sg-demo-1", "", { "kubernetes.io/cluster/demo": "owned" })).toBe(false);
  expect(group("k8s-traffic-demo-1", "[k8s] Shared", { "elbv2.k8s.aws/cluster": "demo" })).toBe(true);
  expect(group("k8s-traffic-demo-1", "[k8s] Shared", { "elbv2.k8s.aws/cluster": "demo-2" })).toBe(false);
  expect(group("k8s-traffic-demo-1", "[k8s] Shared", { "eks:eks-cluster-name": "demo" })).toBe(true);
  expect(group("k8s-traffic-demo-1", "[k8s] Shared", { "eks:eks-cluster-name": "demo-2" })).toBe(false);
  expect(group("k8s-mine", "Managed by Terraform", { "elbv2.k8s.aws/cluster": "demo" })).toBe(false);
});
