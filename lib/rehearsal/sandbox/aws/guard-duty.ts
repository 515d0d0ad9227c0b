import type { Account } from "./account";
import { tagSpecification } from "./eks/common";

/** What Runtime Monitoring's automated agent adds to a VPC, once. Nothing but GuardDuty's being turned off removes it. */
export async function monitor(account: Account, region: string, VpcId: string, SubnetIds: string[]): Promise<void> {
  const GroupName = `GuardDutyManagedSecurityGroup-${VpcId}`;
  if (account.state.securityGroups.some(({ name }) => name === GroupName)) return;
  const tags = { GuardDutyManaged: "true" };
  const { GroupId } = await account.call(region, "ec2", "CreateSecurityGroup", {
    GroupName,
    VpcId,
    Description: `Associated with VPC-${VpcId} and tagged as GuardDutyManaged`,
    TagSpecifications: tagSpecification("security-group", tags),
  });
  await account.call(region, "ec2", "CreateVpcEndpoint", {
    VpcId,
    SubnetIds,
    SecurityGroupIds: [GroupId],
    VpcEndpointType: "Interface",
    PrivateDnsEnabled: true,
    ServiceName: `com.amazonaws.${region}.guardduty-data`,
    TagSpecifications: tagSpecification("vpc-endpoint", tags),
  });
}
