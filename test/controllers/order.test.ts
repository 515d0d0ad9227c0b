import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformStack, Testing } from "cdktf";
import fc from "fast-check";
import { HelmChart } from "../../lib";
import {
  ArgoCd,
  AwsLoadBalancerController,
  CertManager,
  Cilium,
  EbsCsiDriver,
  ExternalDns,
  Karpenter,
  Traefik,
} from "../../lib/controllers";
import { EksCluster, EksIdentityType } from "../../lib/eks";
import {
  assertCreatedBefore,
  assertDestroyedBefore,
  assertInStage,
  assertNoTraps,
  Order,
  orderSnapshot,
} from "../../lib/testing";
import { eks, zones } from "./support";

const dnsZones = [zones.eks];
const ALL: Record<string, (stack: TerraformStack, cluster: EksCluster) => any> = {
  argo: (stack, cluster) => new ArgoCd(stack, "argo", { cluster }),
  balancer: (stack, cluster) => new AwsLoadBalancerController(stack, "balancer", { cluster }),
  certs: (stack, cluster) => new CertManager(stack, "certs", { cluster, dnsZones }).addAcmeIssuer("acme"),
  dns: (stack, cluster) => new ExternalDns(stack, "dns", { cluster, dnsZones }),
  ebs: (stack, cluster) => new EbsCsiDriver(stack, "ebs", { cluster }),
  karpenter: (stack, cluster) => new Karpenter(stack, "karpenter", { cluster }).addNodePool("apps"),
  traefik: (stack, cluster) => new Traefik(stack, "traefik", { cluster }),
};
const chart = (id: string, stack = "main") => `${stack}/${id}/chart/release`;

test("the order of construction changes nothing", () => {
  const synth = (ids: string[]) => {
    const { stack, cluster } = eks();
    for (const id of ids) ALL[id](stack, cluster);
    return JSON.parse(Testing.synth(stack));
  };
  const ids = Object.keys(ALL);
  const expected = synth(ids);
  const orders = fc.shuffledSubarray(ids, { minLength: ids.length });
  fc.assert(
    fc.property(orders, (shuffled) => expect(synth(shuffled)).toEqual(expected)),
    { seed: 1, numRuns: 4 },
  );
});

test("with Cilium and Pod Identity, all eight fit together", () => {
  const identityType = EksIdentityType.POD_IDENTITY;
  const { stack, cluster, nodes } = eks({ vpcCni: false, bootstrapSelfManagedAddons: false, identityType });
  const made = Object.fromEntries(Object.entries(ALL).map(([id, create]) => [id, create(stack, cluster)]));
  const cilium = new Cilium(stack, "cilium", { cluster });
  const addon = cluster.addAddon("metrics-server");
  const own = new HelmChart(stack, "own", {
    cluster,
    stage: cluster.stages.controllers,
    chart: "oci://example.com/own",
  });
  const order = Order.of(stack);

  assertNoTraps(order);
  assertInStage(cilium.resource, cluster.stages.plugins, order);
  assertCreatedBefore(cilium.identity!, cilium.resource, order);
  assertDestroyedBefore((nodes as any).resource, cilium.resource, order);
  for (const later of [
    addon.node.findChild("resource"),
    own,
    ...["certs", "traefik", "karpenter"].map((id) => chart(id)),
  ]) {
    assertCreatedBefore(made.balancer.chart, later, order);
  }
  for (const object of [made.certs, made.karpenter, made.ebs.storageClass])
    assertInStage(object, cluster.stages.config, order);
  for (const id of Object.keys(ALL).slice(1)) assertDestroyedBefore(chart("argo"), chart(id), order);
  assertDestroyedBefore(chart("traefik"), chart("dns"), order);
  assertCreatedBefore("main/karpenter/crds/release", chart("karpenter"), order);
});

test("a load balancer controller that takes its certificate from cert-manager comes after it", () => {
  const { stack, cluster } = eks();
  new AwsLoadBalancerController(stack, "balancer", { cluster, values: { enableCertManager: true } });
  expect(() => orderSnapshot(stack)).toThrow('It needs "cert-manager", which no controller provides.');
  new CertManager(stack, "certs", { cluster });
  assertCreatedBefore(chart("certs"), chart("balancer"), stack);
  assertNoTraps(stack);
});

test.each(["bootstrap", "platform"])("in several stacks, the controllers can go into the %s stack", (name) => {
  const app = Testing.app();
  const stacks = ["infra", "bootstrap", "platform"].map((id) => new TerraformStack(app, id));
  for (const stack of stacks) new AwsProvider(stack, "aws", { region: "eu-west-1" });
  const cluster = new EksCluster(stacks[0], "cluster", { name: "demo", version: "1.35", bootstrapStack: stacks[1] });
  const nodes = cluster.addNodeGroup("general", { instanceTypes: ["m7i.large"], minSize: 2, maxSize: 2 });
  for (const create of Object.values(ALL))
    create(
      stacks.find(({ node }) => node.id === name)!,
      cluster,
    );
  const order = Order.of(app);

  assertNoTraps(order);
  assertCreatedBefore((nodes as any).resource, chart("balancer", name), order);
  assertDestroyedBefore(chart("traefik", name), chart("balancer", name), order);
  for (const id of ["balancer", "karpenter"])
    assertDestroyedBefore(chart(id, name), `${name}/${id}/identity-controller`, order);
});

test("with orderingOnly they keep their order, and nothing runs a program", () => {
  const { stack, cluster } = eks({ orderingOnly: true });
  for (const create of Object.values(ALL)) create(stack, cluster);
  assertDestroyedBefore(chart("traefik"), chart("balancer"), stack);
  expect(Testing.synth(stack)).not.toContain("local-exec");
});
