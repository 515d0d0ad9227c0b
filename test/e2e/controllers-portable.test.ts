import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { type App, Fn, TerraformStack, TerraformVariable } from "cdktf";
import { addShop, clusters } from "../../examples/portable";
import { CertManager, ExternalDns, Traefik, TraefikExposure } from "../../lib/controllers";
import { CloudController, KubeCluster, Kubelet, listen, Project, Timeline, waitFor } from "../sandbox";
import { type Site, StandInCharts, startControllers } from "../sandbox/ready-made";
import { expectShopDeployed, expectShopDestroyed } from "../sandbox/ready-made/portable";

// The lifecycles of AKS and GKE deploy the same example.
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
  project = await Project.create({ timeline, files });
});
afterAll(async () => {
  await project?.stop();
  await Promise.all([kube?.stop(), charts?.remove()]);
});

test("the portable example comes and goes on an existing cluster", async () => {
  await project.synth((app: App) => {
    addShop(clusters.existing(new TerraformStack(app, "existing-portable")));
    charts.use(app);
  });
  await project.deploy();
  expectShopDeployed(project.timeline);
  expect((await project.plan()).changes).toEqual([]);

  await project.destroy();
  expectShopDestroyed(project.timeline);
  expect(site.orphans()).toEqual([]);
});

describe("controllers that are not installed as they come", () => {
  const issuer = { apiVersion: "cert-manager.io/v1", kind: "ClusterIssuer", metadata: { name: "own" } };
  let before: string[];

  async function uids(): Promise<string[]> {
    const paths = [await kube.api.pathOf(issuer), "/apis/apps/v1/namespaces/cert-manager/deployments/cert-manager"];
    return Promise.all(paths.map(async (path) => (await kube.api.get(path))?.metadata.uid));
  }

  beforeAll(async () => {
    const mirror = await listen(
      createServer(({ url }, response) => response.end(readFileSync(join(project.dir, basename(url!))))),
    );
    kube.onStop(mirror.close);
    await project.run("helm", ["package", charts.path("traefik"), "--version", "41.9.9", "--destination", project.dir]);
    await project.run("helm", ["repo", "index", project.dir]);

    const helm = ["install", "cert-manager", charts.path("cert-manager"), "--namespace=cert-manager", "--wait"];
    await project.run("helm", [...helm, "--create-namespace", "--kubeconfig=kubeconfig"]);
    await waitFor("the webhook to admit it", () =>
      kube.api.create({ ...issuer, spec: { selfSigned: {} } }).catch(() => false),
    );
    before = await uids();

    await project.synth((app: App) => {
      const stack = new TerraformStack(app, "existing-portable");
      const cluster = clusters.existing(stack);
      new Traefik(stack, "traefik", {
        cluster,
        repository: `http://127.0.0.1:${mirror.port}`,
        version: "41.9.9",
        exposure: TraefikExposure.NODE_PORT,
        values: { service: { annotations: { note: "${not.terraform}" } } },
      });
      const valuesFiles = [project.writeFile("values.yaml", "replicaCount: 2")];
      const props = { cluster, chart: charts.path("cert-manager"), adopt: true, valuesFiles };
      new CertManager(stack, "certs", { ...props, version: "0.0.1" }).addSelfSignedIssuer("own");
    });
    await project.deploy();
  });

  test("one installs another version from a mirror, with the user's values", async () => {
    const { metadata, spec } = await kube.api.get("/api/v1/namespaces/traefik/services/traefik");
    expect([spec.type, metadata.annotations.note]).toEqual(["NodePort", "${not.terraform}"]);
  });

  test("one adopts a release and an issuer that were there, and a destroy leaves them", async () => {
    expect(site.values("cert-manager")).toMatchObject({ replicaCount: 2, crds: { enabled: true } });
    await project.destroy();
    expect(await uids()).toEqual(before);
  });
});

test("a plan refuses each external-dns whose owner ID turns out to be empty", async () => {
  await project.synth((app: App) => {
    const stack = new TerraformStack(app, "existing-portable");
    const cluster = clusters.existing(stack);
    const variable = (value: unknown) =>
      new TerraformVariable(stack, `v${stack.node.children.length}`, { default: value });
    // CDKTF would turn the keys of a default into snake case.
    const map = (value: object) => Fn.jsondecode(variable(JSON.stringify(value)).stringValue);
    const provider = { name: "cloudflare" };
    const cases = {
      "bad-prop": { ownerId: variable("").stringValue, values: { provider } },
      "bad-key": { values: { provider, txtOwnerId: variable("").stringValue } },
      "bad-map": { values: map({ provider, txtOwnerId: "" }) },
      "good-prop": { ownerId: variable("ours").stringValue, values: { provider } },
      "good-map": { values: map({ provider }) },
      "good-policy": { values: map({ provider, txtOwnerId: "", policy: "upsert-only" }) },
    };
    for (const [id, props] of Object.entries(cases))
      new ExternalDns(stack, id, { cluster, releaseName: id, ownerId: "ours", ...props });
    charts.use(app);
  });
  const refused = (await project.tryPlan()).text.match(/[\w-]+(?=\] Its owner ID is empty)/g);
  expect(refused?.sort()).toEqual(["bad-key", "bad-map", "bad-prop"]);
});
