import type { AwsState } from "./state";

export function routeTableOf(state: AwsState, subnetId: string) {
  const subnet = state.subnets.find(({ id }) => id === subnetId);
  const tables = state.routeTables.filter(({ vpcId }) => vpcId === subnet?.vpcId);
  return tables.find(({ subnetIds }) => subnetIds.includes(subnetId)) ?? tables.find(({ main }) => main);
}

/** What a machine needs in order to pull an image from ECR. */
export const REGISTRY = ["ecr.api", "ecr.dkr", "s3"];

/** The first of these AWS services that the subnet reaches neither over the internet nor through an endpoint. */
export function unreachable(state: AwsState, subnetId: string, services: string[]): string | undefined {
  if (hasEgress(state, subnetId)) return undefined;
  const table = routeTableOf(state, subnetId);
  const admits = (groupId: string) => state.securityGroups.some(({ id, admitsHttps }) => id === groupId && admitsHttps);
  const usable = state.endpoints.filter(
    ({ vpcId, routeTableIds, privateDns, groupIds }) =>
      vpcId === table?.vpcId && (routeTableIds.includes(table!.id) || (privateDns && groupIds.some(admits))),
  );
  return services.find((name) => !usable.some(({ service }) => service === name));
}

/** Whether a machine in the subnet reaches the internet, through NAT or with a public address. */
export function hasEgress(state: AwsState, subnetId: string, publicAddress = false): boolean {
  const subnet = state.subnets.find(({ id }) => id === subnetId);
  if (!subnet) return false;
  const { egress } = routeTableOf(state, subnetId)!;
  const nat = state.natGateways.find(({ id }) => id === egress);
  if (nat) return !publicAddress && hasEgress(state, nat.subnetId, true);
  const attached = state.internetGateways.some(({ id, vpcId }) => id === egress && vpcId === subnet.vpcId);
  return attached && (publicAddress || subnet.publicIps);
}

/** Something that moto does not know about, and that sits in some subnets. */
export interface Tenant {
  readonly name: string;
  readonly subnetIds: string[];
  readonly groupIds?: string[];
}

/** What keeps an EC2 call from deleting its object. moto itself refuses next to nothing. */
export function blockers(state: AwsState, tenants: Tenant[], action: string, params: Record<string, string>): string[] {
  const interfaces = state.interfaces.map(({ id, subnetId, groupIds }) => ({
    name: id,
    subnetIds: [subnetId],
    groupIds,
  }));
  const users = (applies: (tenant: Tenant) => unknown) =>
    [...interfaces, ...tenants].filter(applies).map(({ name }) => name);
  const inVpc = <T extends { vpcId?: string }>(resources: T[]) =>
    resources.filter(({ vpcId }) => vpcId === params.VpcId);
  switch (action) {
    case "DeleteSubnet":
      return users(({ subnetIds }) => subnetIds.includes(params.SubnetId));
    case "DeleteSecurityGroup":
      return [
        ...users(({ groupIds }) => groupIds?.includes(params.GroupId)),
        ...state.endpoints.filter(({ groupIds }) => groupIds.includes(params.GroupId)).map(({ id }) => id),
      ];
    case "DeleteVpc": {
      const groups = inVpc(state.securityGroups).filter(({ name }) => name !== "default");
      return [
        ...groups.map(({ name }) => name),
        ...inVpc([...state.subnets, ...state.internetGateways, ...state.egressOnlyGateways, ...state.endpoints]).map(
          ({ id }) => id,
        ),
      ];
    }
    default:
      return [];
  }
}
