import { spawn } from "node:child_process";
import { once } from "node:events";
import { TerraformStack } from "cdktf";
import { ClusterConnection, ExistingCluster, SecretValue } from "cdktf-kube-lifecycle";
import { AgentPool, AgentPoolAdoption, AgentToken, HcpTerraformOperator } from "cdktf-kube-lifecycle/controllers";
import { PROGRAM_FILE } from "../../lib/terraform/program";
import { KubeCluster, Kubelet, Project, Timeline, waitFor } from "../sandbox";
import { HcpApi, HcpOperator, operatorChart } from "../sandbox/hcp";
import { stopsAt } from "./nodes";

const NAMESPACE = "hcp-terraform-operator";
const POOLS = `/apis/app.terraform.io/v1alpha2/namespaces/${NAMESPACE}/agentpools`;
const timeline = new Timeline();
let kube, hcp, operator, project, kubeconfig, legacy, shared;

const app =
  (props = {}, { withOthers = true } = {}) =>
  (scope) => {
    const stack = new TerraformStack(scope, "main");
    const connection = ClusterConnection.fromKubeconfig({ paths: [kubeconfig] });
    const cluster = new ExistingCluster(stack, "cluster", { connection });
    const server = { address: hcp.address, caCertificate: hcp.authority.certificate };
    const common = {
      operator: new HcpTerraformOperator(stack, "hcp", { cluster, chart: operatorChart, ...server }),
      organization: "acme",
      token: SecretValue.fromEnvironment("TF_VAR_hcp_token"),
    };
    new AgentPool(stack, "legacy", { ...common, name: "legacy", deployment: { replicas: 2 }, ...props });
    if (!withOthers) return;
    new AgentPool(stack, "fresh", { ...common, name: "fresh" });
    new AgentToken(stack, "guest", { ...common, poolName: "shared" });
  };

/** Runs one command as Terraform would, for the pool "probe". */
async function program(command, input) {
  const base = {
    ...{ version: 1, cluster: "main/cluster", timeoutSeconds: 240, mode: "adopt", organization: "acme" },
    connection: { host: kube.host, kubeconfig: { paths: [kubeconfig] } },
    object: { plural: "agentpools", namespace: NAMESPACE, name: "probe" },
    tokenSecret: { name: "legacy-agent-pool-api", key: "token" },
    ...{ address: hcp.address, caCertificate: hcp.authority.certificate },
  };
  const env = { KUBE_LIFECYCLE_INPUT: JSON.stringify({ ...base, ...input }) };
  const child = spawn(process.execPath, [PROGRAM_FILE, command], { env });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const [exitCode] = await once(child, "close");
  return { exitCode, output };
}

const timesOut = (reason, command, input = {}) =>
  stopsAt(reason, async (timeoutSeconds) => {
    const { exitCode, output } = await program(command, { ...input, timeoutSeconds });
    expect({ exitCode, output }).toMatchObject({ exitCode: 1 });
    return output;
  });

const createPool = (name, spec, annotations = {}) =>
  kube.api.create({
    apiVersion: "app.terraform.io/v1alpha2",
    kind: "AgentPool",
    metadata: { name, namespace: NAMESPACE, annotations },
    spec: {
      organization: "acme",
      token: { secretKeyRef: { name: "legacy-agent-pool-api", key: "token" } },
      agentTokens: [{ name: "agent" }],
      ...spec,
    },
  });

async function deletePool(name) {
  await kube.api.delete(`${POOLS}/${name}`);
  await waitFor(`${name} to go`, async () => !(await kube.api.get(`${POOLS}/${name}`)));
}

beforeAll(async () => {
  [kube, hcp] = await Promise.all([KubeCluster.start({ timeline }), HcpApi.start(timeline)]);
  await (await Kubelet.start(kube)).addNode("node", { ready: true });
  operator = new HcpOperator(kube, hcp);
  kubeconfig = kube.writeKubeconfig({});
  // The search finds all of these first, so the exact name is on the second page.
  for (let i = 0; i < 120; i++) hcp.createPool(`Legacy-${i}`);
  [legacy, shared] = [hcp.createPool("legacy"), hcp.createPool("shared")];
  for (const pool of [legacy, shared]) hcp.createToken(pool, "agent");
  timeline.clear();
  project = await Project.create({ timeline, env: { TF_VAR_hcp_token: hcp.token } });
  kube.onStop(() => Promise.all([project.stop(), hcp.stop()]));
});
afterAll(() => kube?.stop());

test("adoption is refused while the pool has other tokens, before the operator sees anything", async () => {
  await project.synth(app({ adopt: AgentPoolAdoption.byName() }, { withOthers: false }));
  const result = await project.tryDeploy();
  expect(result.exitCode).toBe(1);
  expect(result.text).toMatch(/delete its 1 other token.*"agent" \(at-.*deleteOtherTokens.*AgentToken/);
  expect(await kube.api.list(POOLS)).toEqual([]);
  expect(timeline.all("hcp *")).toEqual([]);
});

test("control: without adoption the operator fails on the name", async () => {
  await createPool("plain", { name: "legacy" });
  await waitFor("the operator to fail", () => operator.errors.has(`${NAMESPACE}/plain`));
  expect(operator.errors.get(`${NAMESPACE}/plain`)).toBe("Name is already taken within the organization");
  await deletePool("plain");
});

test("each mistake has its own error, and changes nothing", async () => {
  const foreign = hcp.createPool("foreign", "other");
  await kube.api.create({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "stale", namespace: NAMESPACE },
    stringData: { token: "an-expired-token" },
  });
  timeline.clear();
  hcp.throttled = 2;
  const mistakes = [
    [{ poolName: "legacy", poolId: "pool 1" }, /"pool 1" is not the ID of an agent pool/],
    [{ poolName: "legacy", poolId: shared.id }, /is named "shared", not "legacy"/],
    [{ poolName: "foreign", poolId: foreign.id }, /"acme" has no agent pool apool-/],
    [{ poolName: "legacy", organization: "nobody" }, /has no organization "nobody"/],
    [
      { poolName: "legacy", tokenSecret: { name: "stale", key: "token" } },
      /rejected the API token in the Secret stale/,
    ],
    [{ poolName: "Legacy" }, /no agent pool named exactly "Legacy"/],
    [{ poolName: "legacy", mode: "create" }, /Name is already taken.*\n.*AgentPoolAdoption\.byName/],
    [{ poolName: "legacy", caCertificate: undefined }, /unknown authority.*\n.*operator's `address`/],
  ];
  for (const [input, message] of mistakes) {
    expect(await program("hcp-check", input)).toEqual({ exitCode: 1, output: expect.stringMatching(message) });
  }
  expect(timeline.all("hcp *")).toEqual([]);
});

test("adoption succeeds only once the operator has taken over, and can be repeated", async () => {
  const pool = hcp.createPool("idle");
  operator.idle = true;
  await createPool("probe", { name: "idle" }, { "app.terraform.io/paused": "true" });
  await timesOut(/the operator to reconcile the token "agent"/, "hcp-settle", { poolName: "idle" });
  operator.idle = false;
  expect((await program("hcp-settle", { poolName: "idle" })).exitCode).toBe(0);
  const before = await kube.api.get(`${POOLS}/probe`);
  expect(before.status.agentPoolID).toBe(pool.id);
  expect((await program("hcp-settle", { poolName: "idle" })).exitCode).toBe(0);
  expect(await kube.api.get(`${POOLS}/probe`)).toEqual(before);

  expect((await program("hcp-check", { poolName: "shared" })).output).toContain(`already manages the pool ${pool.id}`);
  const dropped = await program("hcp-check", { poolName: "idle", mode: "create", deletesPool: true });
  expect(dropped.output).toContain("a destroy would delete that pool");
  await timesOut(/the operator to finalize AgentPool/, "hcp-gone");
  await deletePool("probe");
});

test("one deploy adopts, creates and shares pools, with no duplicate and no secret in its output", async () => {
  timeline.clear();
  await project.synth(app({ adopt: AgentPoolAdoption.byName({ deleteOtherTokens: true }) }));
  const { output } = await project.deploy();
  const { status, metadata } = await kube.api.get(`${POOLS}/legacy`);
  expect(status).toMatchObject({ agentPoolID: legacy.id, agentDeploymentName: "agents-of-legacy" });
  expect(metadata.annotations["app.terraform.io/paused"]).toBeUndefined();
  // The operator never even tried to create it.
  expect(operator.errors.has(`${NAMESPACE}/legacy`)).toBe(false);
  expect(timeline.all("hcp pool created *")).toHaveLength(1);
  expect([...legacy.tokens.keys()]).toEqual([status.agentTokens[0].id]);
  expect(shared.tokens.size).toBe(2);
  timeline.assertBefore("hcp token created *", "created null_resource.cluster_kubernetes_ready*");
  expect(output).not.toContain(hcp.token);
  expect((await project.plan()).empty).toBe(true);
});

test("a later change to the spec keeps the pool and its token", async () => {
  const [token] = legacy.tokens.keys();
  const changed = { name: "renamed", agentTokens: ["agent", "second"], adopt: AgentPoolAdoption.byId(legacy.id) };
  await project.synth(app(changed));
  expect((await project.deploy()).output).not.toContain(hcp.token);
  expect(legacy.name).toBe("renamed");
  expect([...legacy.tokens.values()]).toEqual(["agent", "second"]);
  expect(legacy.tokens.has(token)).toBe(true);
});

test("destroy retains the adopted pool, and takes each object before its Secret and that before the operator", async () => {
  timeline.clear();
  await project.destroy();
  expect(hcp.named("renamed")).toBe(legacy);
  expect(hcp.named("fresh")).toBeUndefined();
  expect(shared.tokens.size).toBe(1);
  for (const [kind, name] of [
    ["AgentPool", "legacy"],
    ["AgentPool", "fresh"],
    ["AgentToken", "guest"],
  ]) {
    timeline.assertBefore(`finalized ${kind} ${name}`, `destroying helm_release.${name}_token_*`);
    timeline.assertBefore(`destroyed helm_release.${name}_token_*`, "destroying helm_release.hcp_chart_*");
  }
});
