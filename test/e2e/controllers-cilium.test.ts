import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { SecretValue } from "../../lib";
import * as controllers from "../../lib/controllers";
import type { EksCluster } from "../../lib/eks";
import { example, faultsIn } from "../eks/scenario";
import { crd, tempDir } from "../sandbox";
import { ControllersOnEks, startFlux } from "../sandbox/ready-made";
import { object, service } from "./teardown/objects";

// The Cilium example, with a mirror and the controllers that the full example lacks. In the stand-in, no node turns Ready
// without an agent, and no agent without an operator that has its role.

const folder = tempDir("platform");
const file = (name: string, text: string) => (writeFileSync(join(folder.path, name), text), join(folder.path, name));
const release = (id: string) => `helm_release.${id}_chart_release_*`;
let s: ControllersOnEks;

function extend(cluster: EksCluster): void {
  const stack = cluster.homeStack;
  const files = [file("gateways.yaml", stringify(crd("gateway.networking.k8s.io/v1", "Gateway")))];
  const gatewayApi = new controllers.GatewayApi(stack, "gateway-api", { cluster, files });
  const stores = [controllers.SecretStore.secretsManager({ name: "aws", keys: ["shop/*"] })];
  new controllers.AwsLoadBalancerController(stack, "load-balancers", { cluster, gatewayApi });
  new controllers.ClusterAutoscaler(stack, "autoscaler", { cluster });
  new controllers.MetricsServer(stack, "metrics", { cluster });
  new controllers.NvidiaDevicePlugin(stack, "gpus", { cluster });
  new controllers.ExternalSecrets(stack, "secrets", { cluster, stores });
  const fleet = { url: "https://git.example.com/fleet", path: "fleet" };
  new controllers.Flux(stack, "flux", { cluster }).addBootstrap("fleet", fleet);
}

beforeAll(async () => {
  const images = {
    mirror: "mirror.example.com",
    dockerConfig: SecretValue.fromFile(file("auth.json", '{"auths":{}}')),
  };
  s = await ControllersOnEks.start(example("eks-cilium", { cluster: { images }, extend }), { webhookDelayMs: 2000 });
  await s.useResidentProvider();
});
afterAll(() => Promise.all([s?.stop(), folder.remove()]));

describe("one deploy", () => {
  beforeAll(() => s.project.deploy());

  test("Cilium and its role come before the first node, in place of the VPC CNI", async () => {
    s.timeline.assertBefore("created aws_iam_role_policy.cilium_*", `creating ${release("cilium")}`);
    s.timeline.assertBefore(`created ${release("cilium")}`, "node added *");
    s.timeline.assertBefore("cilium operator started", "node ready *", "eks addon creating coredns");
    expect(await s.site.kube.api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node")).toBeUndefined();
  });

  test("the load balancer controller waits for the Gateway API, and Flux's bootstrap for the secret store", () => {
    s.timeline.assertBefore("created helm_release.gateway-api_*", `creating ${release("load-balancers")}`);
    s.timeline.assertBefore(
      "webhook up external-secrets-webhook",
      "ready ClusterSecretStore aws",
      "creating helm_release.flux_bootstrap-fleet_*",
    );
  });

  test("each controller has its own permissions and no other's", () => {
    const actions = {
      "cluster-autoscaler": "autoscaling:SetDesiredCapacity",
      "external-secrets": "secretsmanager:GetSecretValue",
    };
    for (const [app, own] of Object.entries(actions)) {
      const isAllowed = (action: string) => s.aws.cluster().podHasPermissions({ labels: { app } }, action);
      expect(Object.values(actions).filter(isAllowed)).toEqual([own]);
    }
  });

  test("the autoscaler's image is from the mirror, for the cluster's version", () => {
    expect(s.site.values("cluster-autoscaler").image).toEqual({
      repository: "mirror.example.com/registry.k8s.io/autoscaling/cluster-autoscaler",
      tag: expect.stringMatching(/^v1\.36\./),
      pullSecrets: ["cluster-autoscaler-image-pull"],
    });
  });

  test("a second plan is empty", async () => expect((await s.project.plan()).changes).toEqual([]));
});

describe("one destroy, after Flux has been at work", () => {
  beforeAll(async () => {
    const fleet = [service("default/web"), object("external-secrets.io/v1", "ExternalSecret", "default/db")];
    startFlux(s.site, { fleet });
    await s.timeline.waitFor("provisioned Service default/web");
    await s.timeline.waitFor("provisioned ExternalSecret default/db");
    s.timeline.clear();
    await s.project.destroy();
  });

  test("what Flux made goes before the controllers that look after it", () => {
    const flux = `destroying ${release("flux")}`;
    s.timeline.assertBefore("flux finalized Kustomization fleet", "finalized Service default/web", flux);
    s.timeline.assertBefore("finalized ExternalSecret default/db", `destroying ${release("secrets")}`);
  });

  test("the nodes go after the autoscaler, and before Cilium and its role", () => {
    const cilium = [`destroying ${release("cilium")}`, "destroying aws_iam_role_policy.cilium_*"];
    s.timeline.assertBefore(`destroyed ${release("autoscaler")}`, "eks nodegroup deleted *", ...cilium);
    expect(s.timeline.all("node broken *")).toEqual([]);
  });

  test("nothing is left", () => expect([...faultsIn(s.timeline), ...s.aws.leftovers()]).toEqual([]));
});
