import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { Manifest } from "../../lib";
import { EksCluster, type EksClusterProps } from "../../lib/eks";
import { example, faultsIn, type Scenario, startScenario } from "../eks/scenario";
import { waitFor } from "../sandbox";

// In each group, a test starts where the last one ended. test/e2e/aws-stand-in-modes.test.ts has the controls.

let s: Scenario;
const nodeOf = (app: string) => s.aws.cluster().kubelet.pods({ labels: { app } })[0]?.spec.nodeName;
const start = async () => void (s = await startScenario({ region: "eu-west-1" }));

beforeEach(() => s.timeline.clear());
afterEach(() => expect(faultsIn(s.timeline)).toEqual([]));

describe("the example", () => {
  beforeAll(start);
  afterAll(() => s?.stop());

  test("deploys with no add-on, runs its pod on its own pool, and plans empty", async () => {
    await s.project.synth(example("eks-auto-mode"));

    await s.project.deploy();

    expect([...s.aws.cluster().addons.keys()]).toEqual([]);
    expect(nodeOf("shop")).toBe("auto-spot");
    s.timeline.assertBefore("ready NodePool spot", "creating helm_release.shop_*");
    expect(await s.project.plan()).toMatchObject({ changes: [], empty: true });
  });

  test("a destroy takes the load balancer, then the pool's node, then its role, and leaves nothing", async () => {
    await s.project.destroy();

    s.timeline.assertBefore(
      "finalized Ingress default/shop",
      "node removed auto-spot",
      "eks access entry deleted *pool-node*",
      "eks cluster deleted auto",
      "destroying aws_iam_role_policy_attachment.*ComputePolicy*",
    );
    expect(s.aws.leftovers()).toEqual([]);
  });
});

describe("a cluster that was deployed without it", () => {
  const edit = (props: Partial<EksClusterProps>, withGroup = true) =>
    s.project.synth((app: App) => {
      const stack = new TerraformStack(app, "live");
      new AwsProvider(stack, "aws", { region: "eu-west-1" });
      const network = { zoneCount: 2, natGateways: 1 };
      const cluster = new EksCluster(stack, "cluster", { name: "live", version: "1.35", network, ...props });
      if (withGroup) cluster.addNodeGroup("general", { minSize: 1 });
      const labels = { app: "web" };
      const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "web" }] } };
      const spec = { selector: { matchLabels: labels }, template };
      const objects = [{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec }];
      new Manifest(stack, "web", { cluster, objects });
    });
  const on = { autoMode: true, bootstrapSelfManagedAddons: true };

  beforeAll(async () => {
    await start();
    await edit(on);
    expect((await s.project.tryPlan()).text).toContain("cannot create a cluster with both autoMode and");
    await edit({});
    await s.project.deploy();
  });
  afterAll(() => s?.stop());

  test("is told how to turn it on, and then gets it in place, with its nodes untouched", async () => {
    await edit({ autoMode: true });
    expect((await s.project.tryPlan()).text).toContain("set bootstrapSelfManagedAddons: true");
    await edit(on);

    await s.project.deploy();

    expect(s.aws.cluster().description.computeConfig.enabled).toBe(true);
    expect(s.timeline.all(/^(eks cluster creating|node removed)/)).toEqual([]);
  });

  test("refuses to lose it by a line that was dropped", async () => {
    await edit({});
    const { exitCode, text } = await s.project.tryPlan();
    expect([exitCode, text]).toEqual([
      1,
      expect.stringContaining("The cluster runs Auto Mode, but autoMode is not set"),
    ]);
  });

  test("lets its last node group go although Auto Mode has no node yet, and is destroyed whole", async () => {
    await edit(on, false);
    await s.project.deploy();
    await waitFor("the pod to move", () => nodeOf("web") === "auto-general-purpose");

    await s.project.destroy();

    expect(s.aws.leftovers()).toEqual([]);
  });
});
