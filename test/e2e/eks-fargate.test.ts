import type { App } from "cdktf";
import { EksCluster } from "../../lib/eks";
import { example, faultsIn } from "../eks/scenario";
import { waitFor } from "../sandbox";
import { ControllersOnEks } from "../sandbox/ready-made";

// The example with no route out. Each test starts where the last one ended. aws-stand-in-modes.test.ts has the controls.

const build = example("eks-fargate", { cluster: { network: { zoneCount: 2, natGateways: 0 } } });
let s: ControllersOnEks;
const BALANCER = "aws-load-balancer-controller";
const profileOf = (app: string) =>
  s.site.kubelet.pods({ labels: { app } }).find(({ spec }) => spec.nodeName)?.metadata.labels[
    "eks.amazonaws.com/fargate-profile"
  ];

beforeAll(async () => {
  s = await ControllersOnEks.start(build);
  await s.useResidentProvider();
});
beforeEach(() => s.timeline.clear());
afterEach(() => expect(faultsIn(s.timeline)).toEqual([]));
afterAll(() => s?.stop());

test("the example deploys with no instance, its controller on IRSA and IP targets, and plans empty", async () => {
  await s.project.deploy();

  const eks = s.aws.cluster();
  expect(eks.machines.names()).toEqual([]);
  expect(["coredns", BALANCER, "shop"].map((app) => profileOf(app).replace(/-\w+$/, ""))).toEqual([
    "kube-system-pods",
    "kube-system-pods",
    "apps",
  ]);
  expect(eks.podHasPermissions({ labels: { app: BALANCER } }, "elasticloadbalancing:CreateLoadBalancer")).toBe(true);
  expect(s.site.values(BALANCER).defaultTargetType).toBe("ip");
  expect(await s.project.plan()).toMatchObject({ changes: [], empty: true });
});

test("a new selector makes a new profile before the old one goes, so that its pods come back", async () => {
  const before = profileOf("shop");
  const add = EksCluster.prototype.addFargateProfile;
  const edited = jest.spyOn(EksCluster.prototype, "addFargateProfile").mockImplementationOnce(function (
    this: EksCluster,
    id,
    { selectors },
  ) {
    return add.call(this, id, { selectors: [...selectors, { namespace: "team-*" }] });
  });
  await s.project.synth((app: App) => (build(app), s.charts.use(app)));
  edited.mockRestore();
  // Terraform starts both at once, so the creation is held until the old profile is seen to wait for it.
  let release!: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  s.aws.intercept = ({ action }) => (/^POST .*fargate-profiles/.test(action) ? held : undefined);

  await s.project.deploy({ on: [[/Waiting for Fargate profile apps-/, () => release()]] });

  s.timeline.assertBefore("eks fargate profile active apps-*", `eks fargate profile deleted ${before}`);
  await waitFor("the pod to come back", () => ![undefined, before].includes(profileOf("shop")));
});

test("a destroy takes the load balancer while its controller still has a profile, and leaves nothing", async () => {
  await s.project.destroy();

  s.timeline.assertBefore("finalized Ingress default/shop", "eks fargate profile deleted *", "eks cluster deleted *");
  expect(s.aws.leftovers()).toEqual([]);
});
