import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { type App, Fn, TerraformStack, TerraformVariable } from "cdktf";
import fc from "fast-check";
import { stringify } from "yaml";
import { build as example } from "../../examples/existing-controller";
import { ExistingCluster, HelmChart, Manifest, SecretValue } from "../../lib";
import { charts, crd, FinalizerController, listen, type Project } from "../sandbox";
import { awkwardText } from "../terraform/awkward-text";
import { object } from "./teardown/objects";
import { OwnedCluster, World } from "./teardown/world";

const ECHO = join(__dirname, "teardown/echo");
const TEXTS = [
  ...fc.sample(awkwardText, { seed: 20260101, numRuns: 40 }),
  "<no value>",
  "e\u0301",
  "0644",
  "2001-01-01",
];
/** Terraform normalizes every string that it computes. */
const COMPOSED = TEXTS.map((text) => text.normalize());
const SECRETS = {
  file: 'from-a-file,"a"=${b}\\ {{ c }}',
  variable: "from-a-variable\nsecond-line",
  repository: "from-the-repository",
};

let world: World;

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world?.kube.stop());

const read = (plural: string, name: string) => world.kube.api.get(`/api/v1/namespaces/default/${plural}/${name}`);
const decode = (base64: string) => Buffer.from(base64, "base64").toString();
const valuesOf = async (release: string) => JSON.parse(decode((await read("secrets", release)).data.values));
const numbered = (texts: string[]) => Object.fromEntries(texts.map((text, index) => [`k${index}`, text]));
const configMap = (name: string, data: object) => object("v1", "ConfigMap", name, { data });

describe("one deploy from empty state", () => {
  let project: Project;
  let printed = "";
  let repository: string;

  const build = (replicas: number) => (app: App) => {
    const stack = new TerraformStack(app, "app");
    const cluster = new OwnedCluster(stack, "cluster", world.connection());
    const token = new TerraformVariable(stack, "x", { type: "string", default: "X" }).stringValue;
    const number = new TerraformVariable(stack, "n", { type: "number", default: 3 }).numberValue;
    const list = new TerraformVariable(stack, "l", { type: "list(string)", default: ["a", "b"] }).listValue;
    const [file, variable] = [SecretValue.fromFile("password.txt"), SecretValue.fromEnvironment("TF_VAR_password")];
    const around = TEXTS.map((text) => text + token + text);

    new Manifest(stack, "inline", { cluster, objects: [configMap("inline", numbered(TEXTS))] });
    new Manifest(stack, "tokens", { cluster, objects: [configMap("tokens", numbered(around))] });
    const documents = [configMap("yaml", numbered(TEXTS)), configMap("second", { x: token })];
    new Manifest(stack, "yaml", {
      cluster,
      yaml: documents.map((one) => stringify(one, { version: "1.1", defaultStringType: "QUOTE_DOUBLE" })).join("---\n"),
    });
    new Manifest(stack, "file", { cluster, yaml: Fn.file("../../../objects.yaml") });
    new Manifest(stack, "custom", {
      cluster,
      objects: [
        object("example.com/v1", "Gadget", "one", { spec: { size: 2 ** 40, ratio: 0.5, none: [] } }),
        crd("example.com/v1", "Gadget"),
      ],
    });
    new Manifest(stack, "secret", {
      cluster,
      objects: [
        object("v1", "Secret", "secret", { stringData: { file, variable } }),
        configMap("beside", { replicas: `${replicas}` }),
      ],
    });
    const values = {
      texts: TEXTS,
      around,
      keys: { "${a}.b": 1 },
      number,
      list,
      replicas,
      db: { file, variable, texts: TEXTS },
    };
    new HelmChart(stack, "values", { cluster, chart: ECHO, values });
    const repositoryPassword = SecretValue.fromFile("repository.txt");
    new HelmChart(stack, "remote", {
      cluster,
      chart: "echo",
      repository,
      version: "1.2.3",
      repositoryUsername: "me",
      repositoryPassword,
    });
    new HelmChart(stack, "cni", { cluster, chart: charts.controller, stage: cluster.stages.plugins });
    new HelmChart(stack, "hooked", { cluster, chart: charts.hook, stage: cluster.stages.plugins });
  };

  beforeAll(async () => {
    const server = await listen(
      createServer(({ url, headers }, response) => {
        if (decode(headers.authorization?.slice(6) ?? "") !== `me:${SECRETS.repository}`) response.writeHead(401).end();
        else response.end(readFileSync(join(project.dir, "repository", url!)));
      }),
    );
    world.kube.onStop(server.close);
    repository = `http://127.0.0.1:${server.port}`;
    const yaml =
      "\ufeff# Two objects\r\n---\r\n" +
      ["a", "b"]
        .map(
          (name) =>
            `apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: file-${name}\r\ndata:\r\n  home: \${HOME}\r\n`,
        )
        .join("---\r\n") +
      "---\r\n";
    const files = { "password.txt": `${SECRETS.file}\n`, "repository.txt": SECRETS.repository, "objects.yaml": yaml };
    project = await world.project(build(1), { files, env: { TF_VAR_password: SECRETS.variable } });
    await project.run("helm", ["package", ECHO, "-d", "repository"]);
    await project.run("helm", ["repo", "index", "repository"]);
    printed += (await project.deploy()).output;
  });

  test("users' text arrives unchanged in a manifest, inline or as YAML, while tokens resolve", async () => {
    expect((await read("configmaps", "inline")).data).toEqual(numbered(TEXTS));
    expect((await read("configmaps", "tokens")).data).toEqual(numbered(COMPOSED.map((text) => `${text}X${text}`)));
    expect((await read("configmaps", "yaml")).data).toEqual(numbered(COMPOSED));
    expect((await read("configmaps", "second")).data).toEqual({ x: "X" });
  });

  test("YAML that only Terraform reads is applied too", async () => {
    for (const name of ["file-a", "file-b"]) expect((await read("configmaps", name)).data).toEqual({ home: "${HOME}" });
  });

  test("a custom resource is planned with no CRD, and arrives after it", async () => {
    const { spec } = await world.kube.api.get("/apis/example.com/v1/namespaces/default/gadgets/one");
    expect(spec).toEqual({ size: 2 ** 40, ratio: 0.5, none: [] });
  });

  test("a chart gets its values with their text, types, tokens and secrets", async () => {
    expect(await valuesOf("values")).toEqual({
      texts: COMPOSED,
      around: COMPOSED.map((text) => `${text}X${text}`),
      keys: { "${a}.b": 1 },
      number: 3,
      list: ["a", "b"],
      replicas: 1,
      db: { file: SECRETS.file, variable: SECRETS.variable, texts: COMPOSED },
    });
    const { data } = await read("secrets", "secret");
    expect([decode(data.file), decode(data.variable)]).toEqual([SECRETS.file, SECRETS.variable]);
  });

  test("a chart comes from a repository that asks for a password", async () => {
    expect(await valuesOf("remote")).toEqual({});
  });

  test("a chart in plugins is installed before there is a node", () => {
    world.timeline.assertBefore("created helm_release.cni_*", "node added *", "pod ready default/cni-*");
  });

  test("the second plan is empty", async () => {
    expect((await project.plan()).changes).toEqual([]);
  });

  test("no secret is in the JSON, or in the output of a deploy, an upgrade or a destroy, with their plans", async () => {
    await project.synth(build(2));
    printed += JSON.stringify(project.stack().config) + (await project.deploy()).output;
    expect((await valuesOf("values")).replicas).toBe(2);
    printed += (await project.destroy()).output;
    for (const secret of ["from-a-file", "from-a-variable", "second-line", SECRETS.repository, world.kube.adminToken]) {
      expect(printed.split("\n").filter((line) => line.includes(secret))).toEqual([]);
    }
  });

  test("the chart in plugins was uninstalled after the last node, without its hook", async () => {
    world.timeline.assertBefore("destroyed terraform_data.*machines*", "destroyed helm_release.hooked_*");
    expect([await world.releases(), world.timeline.has("pod * default/hooked-*")]).toEqual([[], false]);
  });
});

test("with orderingOnly, a plan that would uninstall a renamed chart is refused, and a manifest's namespace is kept", async () => {
  const objects = [object("v1", "Namespace", "unguarded"), object("v1", "ConfigMap", "unguarded")];
  const build =
    (id: string, { from = "" } = {}) =>
    (app: App) => {
      const stack = new TerraformStack(app, "app");
      const cluster = new ExistingCluster(stack, "cluster", { connection: world.connection(), orderingOnly: true });
      const { resource } = new HelmChart(stack, id, { cluster, chart: ECHO, name: "renamed" });
      if (from) resource.moveFromId(from);
      new Manifest(stack, "things", { cluster, objects });
    };
  const project = await world.project(build("before"));
  await project.deploy();

  await project.synth(build("after"));
  const refused = await project.tryPlan();
  expect(refused.exitCode).toBe(1);
  const [, from] = /default\/renamed moves from .* Call moveFromId\("(.*?)"\)/.exec(refused.text)!;
  await project.synth(build("after", { from }));
  await project.deploy();
  await project.synth(build("after"));
  expect((await project.plan()).changes.map(({ address }) => address)).toEqual([
    expect.stringContaining("release_owners"),
  ]);
  expect(await read("secrets", "sh.helm.release.v1.renamed.v1")).toBeDefined();
  await project.destroy();
  expect((await world.kube.api.get("/api/v1/namespaces/unguarded")).status.phase).toBe("Active");
  expect(await read("configmaps", "unguarded")).toBeUndefined();
});

test("the example of a controller deploys, and its destroy leaves no bucket", async () => {
  const { kube, kubelet, timeline } = world;
  if (kubelet.nodes().length === 0) await kubelet.addNode("node-2");
  await kube.api.delete("/api/v1/namespaces/shop");
  await kube.api.waitFor("/api/v1/namespaces/shop", (found) => !found);
  const buckets = await FinalizerController.start(kube, {
    path: "/apis/storage.example.com/v1/buckets",
    finalizer: "storage.example.com/bucket",
    runsIn: { namespace: "bucket-system" },
  });
  const files = { kubeconfig: readFileSync(kube.writeKubeconfig(), "utf8") };
  const project = await world.project(example, { files, env: { TF_VAR_bucket_api_key: "made-up" } });
  await project.deploy();
  await kube.api.create(object("storage.example.com/v1", "Bucket", "shop/stray"));
  await Promise.all(["uploads", "stray"].map((name) => timeline.waitFor(`provisioned Bucket shop/${name}`)));
  await project.destroy();
  expect(buckets.orphans()).toEqual([]);
  expect(await world.releases()).not.toContain("bucket-operator");
});
