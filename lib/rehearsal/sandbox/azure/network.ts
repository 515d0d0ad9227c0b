import * as ipaddr from "ipaddr.js";
import { ArmError, type Kind, nameOf, parentOf, type Resource, sameId, type Store } from "./store";

/** Written apart from the library's own range code, so that one mistake cannot hide in both. */
export function overlap(a: string, b: string): boolean {
  const [[first, firstBits], [second, secondBits]] = [a, b].map((range) => ipaddr.IPv4.parseCIDR(range));
  return first.match(second, Math.min(firstBits, secondBits));
}

export const rangeOf = ({ properties }: Resource): string => properties.addressPrefix ?? properties.addressPrefixes[0];

export function networkKinds(store: Store): Record<string, Kind> {
  let addresses = 0;
  const poolsOn = (subnet: Resource) =>
    store.all("agentPools").filter((pool) => sameId(pool.properties.vnetSubnetID, subnet.id));
  const subnetsWith = (link: string, id: string) =>
    store.all("subnets").filter((subnet) => sameId(subnet.properties[link]?.id, id));
  const refuseIfUsed = (code: string, resource: Resource, [user]: Resource[]) => {
    if (user) throw new ArmError(code, `${resource.id} is in use by ${user.id}.`);
  };
  const recordLink = (what: string, name: string, before: unknown, after: unknown) => {
    if (!before !== !after) store.record(`${after ? "attached" : "detached"} ${what} ${name}`);
  };

  return {
    virtualNetworks: {
      view: (network) => ({
        ...network,
        properties: { ...network.properties, subnets: store.all("subnets", network.id) },
      }),
      remove(network) {
        refuseIfUsed("InUseSubnetCannotBeDeleted", network, store.all("subnets", network.id).flatMap(poolsOn));
      },
    },
    subnets: {
      put(subnet) {
        const range = rangeOf(subnet);
        const bits = (cidr: string) => Number(cidr.split("/")[1]);
        const space: string[] = store.need(parentOf(subnet.id)).properties.addressSpace.addressPrefixes;
        if (!space.some((cidr) => overlap(cidr, range) && bits(cidr) <= bits(range))) {
          throw new ArmError("NetcfgSubnetRangeOutsideVnet", `${range} is outside ${space}.`);
        }
        const others = store.all("subnets", parentOf(subnet.id)).filter(({ id }) => !sameId(id, subnet.id));
        if (others.some((other) => overlap(rangeOf(other), range))) {
          throw new ArmError("NetcfgSubnetRangesOverlap", `${range} overlaps another subnet.`);
        }
        for (const link of ["natGateway", "routeTable"]) {
          if (subnet.properties[link]?.id) store.need(subnet.properties[link].id);
        }
      },
      provision({ name, properties }, previous) {
        recordLink("gateway to", name, previous?.properties.natGateway?.id, properties.natGateway?.id);
        recordLink("routes to", name, previous?.properties.routeTable?.id, properties.routeTable?.id);
      },
      remove: (subnet) => refuseIfUsed("InUseSubnetCannotBeDeleted", subnet, poolsOn(subnet)),
    },
    publicIPAddresses: {
      put(address, previous) {
        address.properties.ipAddress = previous?.properties.ipAddress ?? `203.0.113.${++addresses}`;
      },
      remove(address) {
        const uses = (gateway: Resource) => addressesOf(store, gateway).includes(address);
        refuseIfUsed("PublicIPAddressCannotBeDeleted", address, store.all("natGateways").filter(uses));
      },
    },
    natGateways: {
      put(gateway) {
        const attached = addressesOf(store, gateway);
        if (attached.length > 16) throw new ArmError("NatGatewayPublicIpLimitReached", "The limit is 16 addresses.");
        for (const { id, sku, properties } of attached) {
          if (sku?.name !== gateway.sku.name || properties.publicIPAllocationMethod !== "Static") {
            throw new ArmError("NatGatewayAndPublicIpSkuMismatch", `${id} must be static, with the gateway's SKU.`);
          }
        }
      },
      provision(gateway, previous) {
        const [before, after] = [previous, gateway].map((state) => addressesOf(store, state));
        for (const address of new Set([...before, ...after])) {
          recordLink("address", nameOf(address.id), before.includes(address), after.includes(address));
        }
      },
      remove: (gateway) =>
        refuseIfUsed("InUseNatGatewayCannotBeDeleted", gateway, subnetsWith("natGateway", gateway.id)),
    },
    routeTables: {
      remove: (table) => refuseIfUsed("InUseRouteTableCannotBeDeleted", table, subnetsWith("routeTable", table.id)),
    },
  };
}

export function addressesOf(store: Store, gateway?: Resource): Resource[] {
  return (gateway?.properties.publicIpAddresses ?? []).map(({ id }: Resource) => store.need(id));
}
