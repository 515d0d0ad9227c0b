import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type App, TerraformStack } from "cdktf";
import { stringify } from "yaml";
import { SecretValue } from "../../lib";
import * as controllers from "../../lib/controllers";
import { EksCluster } from "../../lib/eks";
import { object, service } from "../e2e/teardown/objects";
import { crd, tempDir } from "../sandbox";
import { ControllersOnEks, startFlux } from "../sandbox/ready-made";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const folder = tempDir("platform");
const file = (name: string, text: string) => (writeFileSync(join(folder.path, name), text), join(folder.path, name));
const release = (id: string) => `helm_release.${id}_chart_release_*`;
let scenario: ControllersOnEks;
afterAll(() => Promise.all([scenario?.stop(), folder.remove()]));

function build(app: App): void {
  const stack = new TerraformStack(app, "platform");
  new AwsProvider(stack, "aws", { region: "eu-west-1" });
  const cluster = new EksCluster(stack, "cluster", {
    ...{ name: "platform", version: "1.35", network: { zoneCount: 2, natGateways: 1 } },
    images: { mirror: "mirror.example.com", dockerConfig: SecretValue.fromFile(file("docker.json", '{"auths":{}}')) },
  });
  cluster.addNodeGroup("general", { instanceTypes: ["m7i.large"], minSize: 2, maxSize: 4 });
  const files = [file("gateways.yaml", stringify(crd("gateway.networking.k8s.io/v1", "Gateway")))];
  const gatewayApi = new controllers.GatewayApi(stack, "gateway-api", { cluster, files });
  const stores = [controllers.SecretStore.secretsManager({ name: "aws", keys: ["shop/*"] })];
  new controllers.Cilium(stack, "cilium", { cluster });
  new controllers.AwsLoadBalancerController(stack, "load-balancers", { cluster, gatewayApi });
  new controllers.ClusterAutoscaler(stack, "autoscaler", { cluster });
  new controllers.MetricsServer(stack, "metrics", { cluster });
  new controllers.NvidiaDevicePlugin(stack, "gpus", { cluster });
  new controllers.ExternalSecrets(stack, "secrets", { cluster, stores });
  new controllers.Flux(stack, "flux", { cluster }).addBootstrap("fleet", {
    url: "https://git.example.com/fleet",
    path: "fleet",
  });
}

test("the usual platform comes up in order on EKS, and leaves nothing", async () => {
  scenario = await ControllersOnEks.start(build, { webhookDelayMs: 2000 });
  const { aws, project, timeline } = scenario;
  await project.deploy();
  const { site } = scenario;

  timeline.assertBefore(`created ${release("cilium")}`, "node added *");
  timeline.assertBefore("cilium operator started", `creating ${release("load-balancers")}`);
  timeline.assertBefore("created helm_release.gateway-api_*", `creating ${release("load-balancers")}`);
  timeline.assertBefore(
    "webhook up external-secrets-webhook",
    "ready ClusterSecretStore aws",
    "creating helm_release.flux_bootstrap-fleet_*",
  );
  const actions = {
    "cluster-autoscaler": "autoscaling:SetDesiredCapacity",
    "external-secrets": "secretsmanager:GetSecretValue",
  };
  for (const [app, own] of Object.entries(actions)) {
    expect(Object.values(actions).filter((one) => aws.cluster().podHasPermissions({ labels: { app } }, one))).toEqual([
      own,
    ]);
  }
  expect(site.values("cluster-autoscaler").image).toEqual({
    repository: "mirror.example.com/registry.k8s.io/autoscaling/cluster-autoscaler",
    tag: "v1.35.2",
    pullSecrets: ["cluster-autoscaler-image-pull"],
  });
  expect((await project.plan()).changes).toEqual([]);

  startFlux(site, {
    fleet: [service("default/web"), object("external-secrets.io/v1", "ExternalSecret", "default/db")],
  });
  await timeline.waitFor("provisioned Service default/web");
  await timeline.waitFor("provisioned ExternalSecret default/db");
  timeline.clear();
  await project.destroy();
  timeline.assertBefore(
    "flux finalized Kustomization fleet",
    "finalized Service default/web",
    `destroying ${release("flux")}`,
  );
  timeline.assertBefore("finalized ExternalSecret default/db", `destroying ${release("secrets")}`);
  timeline.assertBefore(
    `destroyed ${release("autoscaler")}`,
    "eks nodegroup deleted *",
    `destroying ${release("cilium")}`,
  );
  expect(timeline.all(/^(aws refused|stand-in error)/)).toEqual([]);
  expect(aws.leftovers()).toEqual([]);
});
