import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { type App, TerraformStack } from "cdktf";
import { clusters } from "../../examples/portable";
import { Traefik, TraefikExposure } from "../../lib/controllers";
import { CloudController, KubeCluster, Kubelet, listen, Project, Timeline } from "../sandbox";
import { type Site, StandInCharts, startControllers } from "../sandbox/ready-made";
import { expectPortableLife, portable } from "../sandbox/ready-made/portable";

// test/soak/portable.test.ts runs the example's other three stacks.
let kube: KubeCluster;
let site: Site;
let charts: StandInCharts;
let project: Project;

beforeAll(async () => {
  const timeline = new Timeline();
  charts = new StandInCharts();
  kube = await KubeCluster.start({ timeline });
  const kubelet = await Kubelet.start(kube);
  await kubelet.addNode("one");
  site = await startControllers({ kube, kubelet }, { webhookDelayMs: 3000, finalizeMs: 500 }, ["cert-manager"]);
  site.track(await CloudController.start(kube));
  const files = { kubeconfig: readFileSync(kube.writeKubeconfig(), "utf8") };
  project = await Project.create({ timeline, files, build: portable("existing", charts) });
});
afterAll(async () => {
  await project?.stop();
  await Promise.all([kube?.stop(), charts?.remove()]);
});

test("the portable example comes and goes on an existing cluster", async () => {
  await expectPortableLife(project);
  expect(site.orphans()).toEqual([]);
});

test("a controller installs another version from a mirror, with the user's values", async () => {
  const mirror = await listen(
    createServer(({ url }, response) => response.end(readFileSync(join(project.dir, basename(url!))))),
  );
  kube.onStop(mirror.close);
  await project.run("helm", ["package", charts.path("traefik"), "--version", "41.9.9", "--destination", project.dir]);
  await project.run("helm", ["repo", "index", project.dir]);

  await project.synth((app: App) => {
    const stack = new TerraformStack(app, "existing-portable");
    new Traefik(stack, "traefik", {
      cluster: clusters.existing(stack),
      repository: `http://127.0.0.1:${mirror.port}`,
      version: "41.9.9",
      exposure: TraefikExposure.NODE_PORT,
      values: { service: { annotations: { note: "${not.terraform}" } } },
    });
  });
  await project.deploy();
  const { metadata, spec } = await kube.api.get("/api/v1/namespaces/traefik/services/traefik");
  expect([spec.type, metadata.annotations.note]).toEqual(["NodePort", "${not.terraform}"]);
});
