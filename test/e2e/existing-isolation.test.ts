import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Resource } from "@cdktf/provider-null/lib/resource";
import { App, DataResource, TerraformStack, TerraformVariable } from "cdktf";
import { ClusterConnection, ExistingCluster, SecretValue } from "cdktf-kube-lifecycle";
import { run } from "../../lib/cli/run";
import { KubeCluster, kubeconfig, Project, Timeline } from "../sandbox";
import { createProject, helmObject, markersIn, objectsIn, typedObject } from "./existing/helpers";

const timeline = new Timeline();
let east: KubeCluster;
let west: KubeCluster;

beforeAll(async () => {
  [east, west] = await Promise.all(["east", "west"].map((name) => KubeCluster.start({ name, timeline, http: true })));
});
afterAll(() => Promise.all([east?.stop(), west?.stop()]));

/** Every variable that the providers read and that is not refused, all pointing at one cluster. */
function shellOf(kube: KubeCluster) {
  const { certificate, key } = kube.clientCertificate("intruder");
  return {
    ...{ KUBECONFIG: kube.writeKubeconfig() },
    ...{
      KUBE_HOST: kube.host,
      KUBE_CLUSTER_CA_CERT_DATA: kube.caCertificate,
      KUBE_INSECURE: "true",
      KUBE_TLS_SERVER_NAME: "wrong",
    },
    ...{ KUBE_TOKEN: kube.adminToken, KUBE_USER: "a", KUBE_CLIENT_CERT_DATA: certificate, KUBE_CLIENT_KEY_DATA: key },
    ...{ KUBE_PROXY_URL: kube.host, HELM_DRIVER: "configmap", HELM_NAMESPACE: "kube-public" },
  };
}

describe("two clusters in one stack, and members in a second", () => {
  let project: Project;
  function build(app: App) {
    // Created first, so that only the chain can put it second.
    const apps = new TerraformStack(app, "apps");
    const base = new TerraformStack(app, "base");
    new KubernetesProvider(base, "own");
    new HelmProvider(base, "own_helm");
    const token = SecretValue.fromEnvironment("WEST_TOKEN");
    const connections = {
      east: ClusterConnection.fromKubeconfig({ paths: ["config"] }),
      west: ClusterConnection.fromToken({ host: west.host, caCertificate: west.caCertificate, token }),
    };
    for (const [name, connection] of Object.entries(connections)) {
      const drain = name === "east" ? { namespaces: ["default"] } : undefined;
      const cluster = new ExistingCluster(base, name, { connection, minReadyNodes: 0, drain });
      typedObject(base, cluster, `${name}-typed`);
      helmObject(base, cluster, `${name}-helm`);
      if (name !== "east") continue;
      cluster.stages.workloads.add(new Resource(base, "bucket"));
      typedObject(apps, cluster, "east-app");
    }
  }

  test("each receives only its own objects, whatever the shell's KUBE_* variables say", async () => {
    const files = { config: kubeconfig([east.context(), west.context()]) };
    project = await createProject({ timeline, build, files, env: { ...shellOf(west), WEST_TOKEN: west.adminToken } });
    const refused = await project.tryDeploy({ env: { KUBE_CONFIG_PATHS: west.writeKubeconfig({ context: "east" }) } });
    expect(refused.exitCode).toBe(1);
    expect(refused.text).toContain("unset KUBE_CONFIG_PATHS");
    await project.deploy();
    expect([await objectsIn(east), await objectsIn(west)]).toEqual([
      ["east-app", "east-helm", "east-typed"],
      ["west-helm", "west-typed"],
    ]);
    expect(east.door.requests.filter(({ token }) => token !== east.adminToken)).toEqual([]);
    expect(project.stacks.map(({ name }) => name)).toEqual(["base", "apps"]);
    expect((await project.plan({ env: shellOf(east) })).changes).toEqual([]);
  });

  test("a current context that has moved to the other cluster stops a destroy, with state intact", async () => {
    const before = project.stack("apps").state;
    project.writeFile("config", kubeconfig([west.context(), east.context()]));
    expect((await project.tryDestroy()).text).toContain("leads to another cluster");
    expect(project.stack("apps").state.resources).toEqual(before.resources);
  });

  test("a context that has gone since synth is named, beside those that exist", async () => {
    project.writeFile(
      "config",
      kubeconfig([east.context(), west.context()]).replace('"current-context": "east"', '"current-context": "north"'),
    );
    expect((await project.stack("apps").tryPlan()).text).toMatch(/no context "north".*east, west/);
  });

  test("once one is gone, the commands that forget prints let the destroy finish, which empties the other", async () => {
    project.writeFile("config", kubeconfig([east.context()]));
    await east.door.close();
    try {
      const { stdout } = run(["forget", "east"], project.dir);
      expect(await project.stack("base").stateList()).toContainEqual(expect.stringMatching(/^helm_release\.east/));
      await project.run("/bin/sh", ["-ec", stdout]);
      await project.stack("apps").destroy();
      // Tools that delete a cluster often remove its context too.
      project.writeFile("config", "");
      await project.stack("base").destroy({ env: shellOf(east) });
    } finally {
      await east.door.open();
    }

    expect([await objectsIn(west), await markersIn(west)]).toEqual([[], []]);
    expect(timeline.has("destroyed null_resource.bucket")).toBe(true);
    for (const stack of project.stacks) expect(stack.state.resources).toEqual([]);
  });
});

describe("an ordering-only cluster whose address is unknown, as while it is replaced", () => {
  let chained: Project;
  let control: Project;
  const replaced = { TF_VAR_generation: "2" };

  function controlPlane(app: App) {
    const stack = new TerraformStack(app, "replaced");
    const generation = new TerraformVariable(stack, "generation", { default: "1" }).stringValue;
    const resource = new DataResource(stack, "plane", {
      input: { host: east.host, ca: east.caCertificate },
      triggersReplace: { generation },
    });
    return {
      stack,
      resource,
      host: resource.getStringAttribute("output.host"),
      caCertificate: resource.getStringAttribute("output.ca"),
    };
  }

  const exec = () => {
    const apiVersion = "client.authentication.k8s.io/v1beta1";
    const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: east.adminToken } });
    return { apiVersion, command: "cat", args: [east.writeFile("credential", credential)] };
  };

  beforeAll(async () => {
    chained = await createProject({
      timeline,
      build: (app) => {
        const { stack, resource, ...server } = controlPlane(app);
        const cluster = new ExistingCluster(stack, "own", {
          connection: ClusterConnection.fromExec({ ...server, exec: exec() }),
          orderingOnly: true,
        });
        cluster.stages.cluster.add(resource);
        cluster.stages.config.add(helmObject(stack, cluster, "first"));
        typedObject(stack, cluster, "second");
      },
    });
    control = await createProject({
      build: (app) => {
        const { stack, host, caCertificate } = controlPlane(app);
        new KubernetesProvider(stack, "kubernetes", { host, clusterCaCertificate: caCertificate });
        new ConfigMapV1(stack, "plain", { metadata: { name: "plain" } });
      },
    });
    await control.deploy({ env: { KUBE_TOKEN: east.adminToken } });
  });

  const strays = () => west.door.requests.splice(0).length;

  test("deploys in order with no Node.js on PATH", async () => {
    timeline.clear();
    chmodSync(chained.writeFile("no-node/node", "#!/bin/sh\nexit 1\n"), 0o755);
    const { output } = await chained.deploy({ env: { PATH: `${chained.dir}/no-node:${chained.env.PATH}` } });
    timeline.assertBefore(
      "created terraform_data.plane",
      "created helm_release.*",
      "creating kubernetes_config_map_v1.second",
    );
    expect(output).not.toContain("local-exec");
  });

  test("does not fall back on the shell's kubeconfig, as a plain provider does", async () => {
    const env = { ...replaced, KUBE_CONFIG_PATH: west.writeKubeconfig() };
    strays();
    await control.plan({ env });
    expect(strays()).toBeGreaterThan(0);
    expect((await chained.tryPlan({ env: { ...shellOf(west), ...env } })).text).toContain(
      "cluster-address-not-known-yet",
    );
    expect(strays()).toBe(0);
  });

  // A pod's token has a fixed path, which only a mount namespace of our own can provide.
  const unshare = ["--map-root-user", "--mount", "sh", "-ec"];
  const canStagePod = spawnSync("unshare", [...unshare, "mount -t tmpfs pod /var/run"]).status === 0;
  (canStagePod ? test : test.skip)(
    "does not fall back on the cluster that hosts Terraform's pod, as a plain provider does",
    async () => {
      const folder = "/var/run/secrets/kubernetes.io/serviceaccount";
      const script = `mount -t tmpfs pod /var/run; mkdir -p ${folder}; cp "$1" ${folder}/token; cp "$2" ${folder}/ca.crt; cd "$3"; terraform plan -no-color`;
      const env = {
        ...replaced,
        KUBERNETES_SERVICE_HOST: "127.0.0.1",
        KUBERNETES_SERVICE_PORT: new URL(west.host).port,
      };
      const inPod = (project: Project) =>
        project.tryRun(
          "unshare",
          [...unshare, script, "pod", west.writeFile("token", west.adminToken), west.caFile, project.stack().dir],
          { env },
        );
      strays();
      await inPod(control);
      expect(strays()).toBeGreaterThan(0);
      expect((await inPod(chained)).text).toContain("cluster-address-not-known-yet");
      expect(strays()).toBe(0);
    },
  );

  test("is destroyed with its state intact", async () => {
    const before = await objectsIn(east);
    await chained.destroy();
    const after = await objectsIn(east);
    expect(before.filter((name) => !after.includes(name))).toEqual(["first", "second"]);
  });
});
