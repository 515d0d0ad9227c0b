import { Testing } from "cdktf";
import fc from "fast-check";
import { planNetwork } from "../../lib/eks/network-plan";
import { Cidr } from "../../lib/util/cidr";
import { eks, NETWORK, resources, synth } from "./support";

test("subnets lie in the VPC, share no address, hold a load balancer, and stay put when zones are added", () => {
  const scope = Testing.app();
  const parse = (text: string) => Cidr.parse(scope, "range", text)!;
  const vpcs = fc.tuple(fc.nat(2 ** 14 - 1), fc.integer({ min: 16, max: 22 }));
  const property = fc.property(vpcs, fc.integer({ min: 2, max: 6 }), ([index, prefix], zoneCount) => {
    const vpc = parse("10.0.0.0/8").subnet(prefix - 8, index % 2 ** (prefix - 8));
    const { zones } = planNetwork(scope, { cidr: `${vpc}`, zoneCount });
    const subnets = zones.flatMap((zone) => [parse(zone.privateCidr), parse(zone.publicCidr)]);
    for (const subnet of subnets) {
      expect(vpc.contains(subnet) && subnet.prefix <= 28).toBe(true);
      expect(subnets.filter((other) => other.overlaps(subnet))).toEqual([subnet]);
    }
    expect(planNetwork(scope, { cidr: `${vpc}`, zoneCount: 6 }).zones.slice(0, zoneCount)).toEqual(zones);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("by default each of three zones has tagged subnets and a NAT gateway of its own", () => {
  const config = synth(eks());

  for (const [kind, role] of [
    ["public", "elb"],
    ["private", "internal-elb"],
  ]) {
    expect(resources(config, "aws_subnet", kind).map(({ tags }) => tags[`kubernetes.io/role/${role}`])).toEqual([
      "1",
      "1",
      "1",
    ]);
  }
  const routes = resources(config, "aws_route", "private");
  expect(routes.map((route) => /nat-(\d)/.exec(route.nat_gateway_id)![1])).toEqual(["0", "1", "2"]);
  expect(resources(config, "aws_eks_node_group")[0].subnet_ids).toEqual(
    resources(config, "aws_subnet", "private").map(({ address }) => `\${${address}.id}`),
  );
});

test("a further zone leaves the control plane as it is, and zones can share a NAT gateway", () => {
  const [two, four] = [2, 4].map((zoneCount) => synth(eks({ network: { zoneCount, natGateways: 1 } })));

  expect(resources(four, "aws_eks_cluster")).toEqual(resources(two, "aws_eks_cluster"));
  expect(new Set(resources(four, "aws_route", "private").map((route) => route.nat_gateway_id)).size).toBe(1);
});

test("with the user's network and roles, none is created", () => {
  const role = "arn:aws-us-gov:iam::111122223333:role/own";
  const existingNetwork = { ...NETWORK, controlPlaneSubnetIds: ["subnet-8", "subnet-9"] };
  const config = synth(eks({ existingNetwork, clusterRoleArn: role, nodeRoleArn: role }));

  expect(Object.keys(config.resource).filter((type) => /vpc|subnet|route|nat/.test(type))).toEqual([]);
  expect(resources(config, "aws_iam_role").map(({ name_prefix }) => name_prefix)).toEqual(["demo-aws-node-"]);
  expect(resources(config, "aws_eks_cluster")[0]).toMatchObject({
    role_arn: role,
    vpc_config: { subnet_ids: ["subnet-8", "subnet-9"] },
  });
  expect(resources(config, "aws_eks_node_group")[0]).toMatchObject({
    node_role_arn: role,
    subnet_ids: NETWORK.subnetIds,
  });
});
