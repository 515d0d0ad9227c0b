import { example } from "../eks/scenario";
import { CloudController, crd, type Timeline } from "../sandbox";
import { ControllersOnEks, useFullExample } from "../sandbox/ready-made";

// The account runs GuardDuty, and refuses any role without its boundary. The stand-ins punish each wrong order.

const permissionsBoundaryArn = "arn:aws:iam::aws:policy/PowerUserAccess";
const cluster = { permissionsBoundaryArn, rolePath: "/platform/", tags: { team: "shop" }, propagateTags: true };
let scenario: ControllersOnEks;
let timeline: Timeline;
const BALANCER = "aws-load-balancer-controller";
const release = (id: string) => `helm_release.${id}_chart_release_*`;

beforeAll(async () => {
  const options = { webhookDelayMs: 4000, finalizeMs: 1500, guardDuty: true };
  scenario = await ControllersOnEks.start(example("eks-full", { cluster }), options);
  scenario.aws.settings.requiredBoundary = permissionsBoundaryArn;
  timeline = scenario.timeline;
  await scenario.useResidentProvider();
});
afterAll(() => scenario?.stop());

describe("one deploy", () => {
  beforeAll(() => scenario.project.deploy());

  test("the load balancer controller's late webhook comes before every Service, those of managed add-ons too", () => {
    timeline.assertBefore(`webhook up ${BALANCER}`, "eks addon creating coredns");
    timeline.assertBefore(`webhook up ${BALANCER}`, "eks addon creating metrics-server");
    for (const id of ["cert-manager", "traefik", "karpenter", "external-dns", "argo-cd", "ebs"]) {
      timeline.assertBefore(`webhook up ${BALANCER}`, `creating ${release(id)}`);
    }
  });

  test("the issuer waits for cert-manager's webhook, and the application for the issuer and the pool", () => {
    timeline.assertBefore("webhook up cert-manager-webhook", "creating helm_release.cert-manager_issuer-*");
    timeline.assertBefore("ready ClusterIssuer letsencrypt", "creating helm_release.shop_*");
    timeline.assertBefore("ready NodePool apps", "creating helm_release.shop_*");
  });

  test("the application runs on a node that joined through Karpenter's node role", () => {
    const pods = scenario.site.kubelet.pods({ labels: { app: "shop" } });
    expect(pods.map(({ spec }) => spec.nodeName)).toEqual(["karpenter-apps"]);
  });

  test("each controller has its own permissions and no other's", () => {
    const actions = {
      [BALANCER]: "elasticloadbalancing:CreateLoadBalancer",
      karpenter: "ec2:RunInstances",
      "ebs-csi-controller": "ec2:CreateVolume",
      "external-dns": "route53:ListHostedZones",
      "cert-manager": "route53:GetChange",
    };
    const eks = scenario.aws.cluster();
    for (const [app, own] of Object.entries(actions)) {
      expect(Object.values(actions).filter((action) => eks.podHasPermissions({ labels: { app } }, action))).toEqual([
        own,
      ]);
    }
  });

  test("the interruption rules point at the queue that Karpenter reads, and may send to it", async () => {
    const call = (service: string, operation: string, input = {}) =>
      scenario.aws.call(service, operation, input, "eu-west-1");
    const { QueueUrl } = await call("sqs", "GetQueueUrl", {
      QueueName: scenario.site.values("karpenter").settings.interruptionQueue,
    });
    const { Attributes } = await call("sqs", "GetQueueAttributes", { QueueUrl, AttributeNames: ["All"] });
    const { Rules } = await call("events", "ListRules");
    for (const { Name, Arn } of Rules) {
      expect(await call("events", "ListTargetsByRule", { Rule: Name })).toMatchObject({
        Targets: [{ Arn: Attributes.QueueArn }],
      });
      expect(JSON.parse(Attributes.Policy).Statement[0].Condition.ArnEquals["aws:SourceArn"]).toContain(Arn);
    }
    expect(Rules.flatMap(({ EventPattern }: any) => JSON.parse(EventPattern).source).sort()).toEqual([
      "aws.ec2",
      "aws.health",
    ]);
  });

  test("the default storage class is encrypted", async () => {
    const { metadata, parameters } = await scenario.site.kube.api.get("/apis/storage.k8s.io/v1/storageclasses/gp3");
    expect(metadata.annotations["storageclass.kubernetes.io/is-default-class"]).toBe("true");
    expect(parameters).toEqual({ type: "gp3", encrypted: "true" });
  });

  test("each role has the path, and one without the boundary would have been refused", async () => {
    const roles = scenario.aws.state.roles.filter(({ name }) => name !== "deployer");
    expect(roles.map(({ arn }) => arn.includes(":role/platform/"))).toEqual(Array(9).fill(true));
    const free = { RoleName: "free", AssumeRolePolicyDocument: "{}" };
    await expect(scenario.aws.call("iam", "CreateRole", free)).rejects.toThrow("service control policy");
  });

  test("the tags reach what controllers make", () => {
    const { aws, site } = scenario;
    const { env } = JSON.parse(aws.cluster().addons.get("vpc-cni").configurationValues);

    expect(site.values(BALANCER).defaultTags).toEqual(cluster.tags);
    expect(site.values("ebs-csi-controller").controller.extraVolumeTags).toEqual(cluster.tags);
    expect(JSON.parse(env.ADDITIONAL_ENI_TAGS)).toEqual(cluster.tags);
  });

  test("a second plan is empty", async () => {
    expect((await scenario.project.plan()).changes).toEqual([]);
  });
});

describe("one destroy, after the cluster has been used", () => {
  beforeAll(async () => {
    const { site, project } = scenario;
    await useFullExample(site);

    // A gateway's load balancer, whose controller can run on Karpenter's node only, under a budget that allows no eviction.
    const labels = { app: "edge" };
    const spec = { nodeSelector: { "karpenter.sh/nodepool": "apps" }, containers: [{ name: "main", image: "edge" }] };
    site.track(await CloudController.start(site.kube, { owns: ["gateways"], runsIn: { labels }, finalizeMs: 3000 }));
    const metadata = { name: "edge", namespace: "default", labels };
    await site.kube.api.create({ apiVersion: "v1", kind: "Pod", metadata, spec });
    const budget = { minAvailable: 1, selector: { matchLabels: labels } };
    await site.kube.api.create({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: budget });
    const definition = await site.kube.api.create(crd("gateway.networking.k8s.io/v1", "Gateway"));
    await site.kube.api.waitFor(await site.kube.api.pathOf(definition), (one) => one.status?.acceptedNames?.kind);
    await site.kube.api.create({ apiVersion: "gateway.networking.k8s.io/v1", kind: "Gateway", metadata });
    await timeline.waitFor("provisioned Gateway default/edge");

    expect(scenario.aws.state.endpoints.map(({ service }) => service)).toEqual(["guardduty-data"]);

    timeline.clear();
    await project.destroy();
  });

  test("nothing is left, not even of GuardDuty, and AWS never had to refuse a deletion", () => {
    expect(scenario.aws.leftovers()).toEqual([]);
    expect(timeline.all(/^(aws refused|stand-in error)/)).toEqual([]);
  });

  test("Argo CD's applications go first, and it brings nothing back", () => {
    timeline.assertBefore("argo pruned *", "destroying helm_release.shop_*");
    expect(timeline.all("argo pruned *")).toHaveLength(2);
    expect(timeline.has("argo synced *")).toBe(false);
    timeline.assertBefore(`destroyed ${release("argo-cd")}`, `destroying ${release("traefik")}`);
  });

  test("Traefik and every load balancer go before the load balancer controller, and that before its role", () => {
    const balancers = [`destroying ${release("load-balancers")}`, "destroying aws_iam_role_policy.load-balancers_*"];
    timeline.assertBefore("finalized Service traefik/traefik", `destroyed ${release("traefik")}`, ...balancers);
    timeline.assertBefore(/^finalized (Service|Ingress) /, ...balancers);
  });

  test("Karpenter's node goes after what runs on it has cleaned up, and before Karpenter", () => {
    const node = ["node removed karpenter-apps", "finalized EC2NodeClass apps", `destroying ${release("karpenter")}`];
    timeline.assertBefore("finalized Gateway default/edge", ...node);
    timeline.assertBefore("finalized Volume default/data", ...node);
    timeline.assertBefore(`destroyed ${release("karpenter")}`, /^destroying aws_\w+\.karpenter_/);
  });

  test("DNS records and challenges are taken back while their controllers and issuers stand", () => {
    expect(timeline.all("dns deleted *")).toHaveLength(2);
    timeline.assertBefore("dns deleted *", `destroying ${release("external-dns")}`);
    timeline.assertBefore("finalized Challenge default/pending", "destroying helm_release.cert-manager_issuer-*");
  });
});
