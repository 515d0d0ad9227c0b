import { type App, TerraformStack, TerraformVariable } from "cdktf";
import { Check, type ClusterOptions, HelmChart, SecretValue } from "../../lib";
import { TerraformData } from "../../lib/terraform/terraform-data";
import { charts, type Project, waitFor, Webhook } from "../sandbox";
import { claim, deployment } from "./teardown/objects";
import { CLEANUP, cloudChart, FINALIZES, OwnedCluster, World } from "./teardown/world";

// controllers-controls.test.ts shows a late webhook and a load balancer going wrong without the library.

let world: World;

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world?.kube.stop());

async function expectNothingLeft(project: Project) {
  expect(world.cloud.orphans()).toEqual([]);
  expect(await world.releases()).toEqual([]);
  expect(await project.stack().stateList()).toEqual([]);
}

describe("a whole life", () => {
  let project: Project;
  let webhook: Webhook;
  let token: string;

  const build = (options: ClusterOptions) => (app: App) => {
    const stack = new TerraformStack(app, "app");
    const secret = SecretValue.fromVariable(new TerraformVariable(stack, "token", { type: "string", sensitive: true }));
    const cluster = new OwnedCluster(stack, "cluster", world.connection(secret), {
      drain: { deleteVolumeClaims: true },
      ...options,
    });
    const { url, caBundle } = webhook;
    cloudChart(stack, cluster, { ...FINALIZES, webhooks: ["cloud"] }, { webhook: { url, caBundle } });
    const shop = { cluster, namespace: "shop" };
    new HelmChart(stack, "ingress", { ...shop, chart: charts.app, stage: cluster.stages.controllers });
    new HelmChart(stack, "web", {
      ...shop,
      chart: charts.app,
      values: { persistence: { enabled: true }, ingress: { enabled: true } },
    });
    new HelmChart(stack, "backup", { ...shop, chart: charts.hook });
  };

  beforeAll(async () => {
    webhook = await Webhook.start(world.kube, { open: false });
    token = world.kube.issueToken("deployer");
    await world.kube.grant("deployer");
    project = await world.project(build({}), { env: { TF_VAR_token: token } });
  });

  test("a late webhook breaks no other chart", async () => {
    const late = waitFor("a call that the webhook misses", () => webhook.refused > 0).then(() => webhook.open());
    await project.deploy();
    await late;
    world.timeline.assertBefore("created helm_release.cloud_*", "webhook opened", "creating helm_release.ingress_*");
    expect((await project.plan()).empty).toBe(true);
  });

  test("a hook that no node can take stops the destroy with that cause", async () => {
    const node = "/api/v1/nodes/node-1";
    await world.kube.api.patch(node, { spec: { taints: [{ key: "dedicated", value: "db", effect: "NoSchedule" }] } });
    const { exitCode, text } = await project.tryDestroy();
    await world.kube.api.patch(node, { spec: { taints: null } });
    expect(exitCode).toBe(1);
    expect(text).toMatch(
      /No Ready node can take the pre-delete hook .*shop\/backup: node node-1 has the taint dedicated=db:NoSchedule/,
    );
    expect(await world.releases()).toEqual(["backup", "cloud", "ingress", "web"]);
  });

  test("on timeout the controllers still run, and each holder is listed", async () => {
    await world.addStray();
    await world.kube.api.create(claim("shop/db"));
    await world.kube.api.create(deployment("shop/db", "db"));
    await world.timeline.waitFor("pod ready shop/db-*");
    const release = world.cloud.hold(({ metadata }) => metadata.name === "stray");
    await project.synth(build({ timeouts: { teardownSeconds: 20 } }));

    const { exitCode, text } = await project.tryDestroy().finally(release);

    expect(exitCode).toBe(1);
    expect(text).toContain(`Service shop/stray, held by ${CLEANUP}`);
    expect(await world.releases()).toEqual(["cloud", "ingress"]);
    expect(world.cloud.working).toBe(true);
  });

  test("a second destroy resumes, with rotated credentials, and leaves no orphan", async () => {
    project.env.TF_VAR_token = await world.kube.rotateToken(token);
    await project.synth(build({}));
    const { output } = await project.destroy();
    await expectNothingLeft(project);
    expect(output).not.toContain(project.env.TF_VAR_token);
    world.timeline.assertBefore(
      "finalized *",
      "destroying helm_release.cloud_*",
      "destroying terraform_data.*machines*",
    );
    world.timeline.assertBefore(
      "finalized *",
      "destroyed terraform_data.*config_teardown*",
      "destroying helm_release.ingress_*",
    );
  });

  test("the pre-delete hook ran while there was a node", async () => {
    await world.timeline.waitFor("node removed node-1");
    world.timeline.assertBefore(
      "pod completed shop/backup-pre-delete-*",
      "destroyed helm_release.backup_*",
      "node removed node-1",
    );
  });
});

describe("destroy after a deploy that did not finish", () => {
  beforeEach(() => world.timeline.clear());

  test("which stopped among the controllers", async () => {
    const project = await world.project((app) => {
      const { stack, cluster, controller } = world.stack(app);
      const broken = new TerraformData(stack, "broken", { provisioner: [{ "local-exec": { command: "exit 1" } }] });
      broken.node.addDependency(controller);
      cluster.stages.controllers.add(broken);
    });
    expect((await project.tryDeploy()).exitCode).toBe(1);
    expect(world.timeline.has(/^created .*(controllers|config)_teardown/)).toBe(false);
    await world.addStray();
    await project.destroy();
    await expectNothingLeft(project);
  });

  test("whose probe failed", async () => {
    const project = await world.project((app) => {
      const { cluster } = world.stack(app, { timeouts: { readySeconds: 1 } });
      cluster.stages.config.addCheck(Check.crd("absent.example.com"));
    });
    expect((await project.tryDeploy()).text).toMatch(/kubernetes_ready timed out.*absent\.example\.com/);
    await world.addStray();
    await project.destroy();
    await expectNothingLeft(project);
  });
});
