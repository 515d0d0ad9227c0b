import type { IEksCluster, PolicyStatement } from "../../eks/types";
import { absent, actions, allow, equals } from "../support/policy";

const ELB = "elasticloadbalancing:";
const TAG = "elbv2.k8s.aws/cluster";

/** It may change or delete only the load balancers, target groups and security groups that it tagged for this cluster. */
export function loadBalancerPolicy({ partition, region, accountId, clusterName }: IEksCluster): PolicyStatement[] {
  const arns = (service: string, ...paths: string[]): string[] =>
    paths.map((path) => `arn:${partition}:${service}:${region}:${accountId}:${path}`);
  const securityGroups = arns("ec2", "security-group/*");
  const targetGroups = arns("elasticloadbalancing", "targetgroup/*/*");
  const tagged = [...targetGroups, ...arns("elasticloadbalancing", "loadbalancer/net/*/*", "loadbalancer/app/*/*")];
  const listeners = ["listener", "listener-rule"].flatMap((kind) =>
    arns("elasticloadbalancing", `${kind}/net/*/*/*`, `${kind}/app/*/*/*`),
  );
  const tagsAsOurs = equals(`aws:RequestTag/${TAG}`, clusterName);
  const keepsOwner = absent(`aws:RequestTag/${TAG}`);
  const isOurs = equals(`aws:ResourceTag/${TAG}`, clusterName);
  const webAcls = "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL";

  return [
    allow(["iam:CreateServiceLinkedRole"], ["*"], equals("iam:AWSServiceName", "elasticloadbalancing.amazonaws.com")),
    allow(
      [
        ...actions(
          "ec2:Describe",
          `AccountAttributes Addresses AvailabilityZones CoipPools Instances InternetGateways IpamPools
           NetworkInterfaces RouteTables SecurityGroups Subnets Tags VpcPeeringConnections Vpcs`,
        ),
        ...actions("ec2:Get", "CoipPoolUsage SecurityGroupsForVpc"),
        ...actions(
          `${ELB}Describe`,
          `CapacityReservation ListenerAttributes ListenerCertificates Listeners LoadBalancerAttributes LoadBalancers
           Rules SSLPolicies Tags TargetGroupAttributes TargetGroups TargetHealth TrustStores`,
        ),
        ...actions("acm:", "DescribeCertificate ListCertificates"),
        ...actions("iam:", "GetServerCertificate ListServerCertificates"),
        "cognito-idp:DescribeUserPoolClient",
      ],
      ["*"],
    ),
    allow(
      [
        ...actions("waf-regional:", webAcls),
        ...actions("wafv2:", webAcls),
        ...actions("shield:", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
      ],
      ["*"],
    ),

    // It also opens the nodes' own groups, which do not have its tag.
    allow(actions("ec2:", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress"), ["*"]),
    allow(["ec2:CreateTags"], securityGroups, equals("ec2:CreateAction", "CreateSecurityGroup"), tagsAsOurs),
    allow(actions("ec2:", "CreateTags DeleteTags"), securityGroups, keepsOwner, isOurs),
    allow(["ec2:DeleteSecurityGroup"], ["*"], isOurs),

    allow(actions(ELB, "CreateLoadBalancer CreateTargetGroup"), ["*"], tagsAsOurs),
    allow(
      [`${ELB}AddTags`],
      tagged,
      equals(`${ELB}CreateAction`, "CreateLoadBalancer", "CreateTargetGroup"),
      tagsAsOurs,
    ),
    allow(actions(ELB, "AddTags RemoveTags"), tagged, keepsOwner, isOurs),
    allow(actions(ELB, "AddTags RemoveTags"), listeners),
    allow(
      actions(
        ELB,
        `DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes
         ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType SetSecurityGroups SetSubnets`,
      ),
      ["*"],
      isOurs,
    ),
    // A TargetGroupBinding may name a target group that something else created.
    allow(actions(ELB, "DeregisterTargets RegisterTargets"), targetGroups),
    allow(
      actions(
        ELB,
        `AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule
         RemoveListenerCertificates SetRulePriorities SetWebAcl`,
      ),
      ["*"],
    ),
  ];
}
