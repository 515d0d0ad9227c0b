import { AwsLoadBalancerController, EbsCsiDriver, ExternalDns, Karpenter, Traefik } from "../../lib/controllers";
import { EksIpFamily } from "../../lib/eks";
import { warningsIn } from "../util/warnings";
import { blocks, eks, zones } from "./support";

const valuesOf = ({ chart }: any): string => blocks(chart, "helm_release")[0].values.join();

test("the load balancer controller turns to IP targets for a Fargate profile that is added after it", () => {
  const targetsWith = (profile: boolean) => {
    const { stack, cluster } = eks();
    const controller = new AwsLoadBalancerController(stack, "it", { cluster });
    if (profile) cluster.addFargateProfile("apps", { selectors: [{ namespace: "shop" }] });
    return /"defaultTargetType" = "(\w+)"/.exec(valuesOf(controller))?.[1];
  };
  expect([targetsWith(false), targetsWith(true)]).toEqual(["instance", "ip"]);
});

test("on IPv6, load balancers are dual stack with IP targets", () => {
  const { stack, cluster } = eks({ ipFamily: EksIpFamily.IPV6 });
  const [controller, traefik] = [
    new AwsLoadBalancerController(stack, "it", { cluster }),
    new Traefik(stack, "traefik", { cluster }),
  ];

  expect(valuesOf(controller)).toMatch(/"defaultTargetType" = "ip".*"ipAddressType" = "dualstack"/);
  expect(valuesOf(traefik)).toMatch(/ip-address-type":"dualstack".*nlb-target-type":"ip"/);
});

test("with no NAT, controllers bring their endpoints, and do without the services that have none", () => {
  const { stack, cluster } = eks({ network: { natGateways: 0 } });
  const [balancers, karpenter] = [
    new AwsLoadBalancerController(stack, "it", { cluster }),
    new Karpenter(stack, "karpenter", { cluster }),
  ];
  const pool = karpenter.addNodePool("apps");

  const services = blocks(cluster, "aws_vpc_endpoint").map(({ service_name }) => service_name.split("}.").at(-1));
  expect(services).toEqual(expect.arrayContaining(["elasticloadbalancing", "eks", "sqs", "ssm"]));
  expect(valuesOf(balancers)).toContain('"enableShield" = false');
  expect(valuesOf(karpenter)).toContain('"isolatedVPC" = true');
  expect(blocks(pool, "helm_release")[0].values.join()).toContain('"instanceProfile" = aws_iam_instance_profile.');
});

test.each([AwsLoadBalancerController, EbsCsiDriver, Karpenter])(
  "%p says that Auto Mode has one already",
  (Controller) => {
    const { stack, cluster } = eks({ autoMode: true });
    new Controller(stack, "it", { cluster });
    expect(warningsIn(stack)).toEqual([expect.stringContaining("Auto Mode already provides")]);
  },
);

test("external-dns keeps the names of its ownership records, unless it is to own an apex", () => {
  const valuesWith = (props: object) => {
    const { stack, cluster } = eks();
    return valuesOf(new ExternalDns(stack, "it", { cluster, dnsZones: [zones.eks], ...props }));
  };
  expect(valuesWith({})).not.toContain("txtPrefix");
  expect(valuesWith({ ownApex: true })).toContain('"txtPrefix" = "owner-%%{record_type}."');
  expect(() => valuesWith({ ownApex: true, values: { txtSuffix: "-x" } })).toThrow("Both ownApex and values.txtSuffix");
});
