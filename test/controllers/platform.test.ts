import { TerraformStack, TerraformVariable, Testing } from "cdktf";
import type { IConstruct } from "constructs";
import { SecretValue } from "../../lib";
import * as all from "../../lib/controllers";
import { EksIpFamily } from "../../lib/eks";
import { assertCreatedBefore, assertDestroyedBefore, assertInStage, assertNoTraps, Order } from "../../lib/testing";
import { warningsIn } from "../util/warnings";
import { aks, AZURE_GROUP, blocks, eks, existing, gke, objectsOf, valuesOf } from "./support";

const { SecretStore } = all;
const vaultId = `${AZURE_GROUP}/providers/Microsoft.KeyVault/vaults/shop`;
const policyOf = (scope: IConstruct): string => blocks(scope, "aws_iam_role_policy")[0].policy;
const storeOf = (scope: IConstruct, name: string) => objectsOf(scope.node.findChild(`store-${name}`))[0];

describe("External Secrets", () => {
  test("on EKS may read only what its stores name", () => {
    const { stack, cluster } = eks();
    const stores = [
      SecretStore.secretsManager({
        name: "shop",
        keys: ["shop/*"],
        namespaces: ["shop"],
        kmsKeyArns: ["arn:aws:kms:k"],
      }),
      SecretStore.parameterStore({ name: "settings", keys: ["/shop/*"], region: "us-east-1" }),
    ];
    const secrets = new all.ExternalSecrets(stack, "it", { cluster, stores });
    expect(storeOf(secrets, "shop").spec).toMatchObject({
      provider: { aws: { service: "SecretsManager" } },
      conditions: [{ namespaces: ["shop"] }],
    });
    expect(storeOf(secrets, "settings").spec.provider).toEqual({
      aws: { service: "ParameterStore", region: "us-east-1" },
    });
    const policy = policyOf(secrets);
    for (const part of [":secret:shop/*-??????", ":parameter/shop/*", "kms:Decrypt"]) expect(policy).toContain(part);
    expect(policy).not.toMatch(/Put|Delete|Create/);
    expect(valuesOf(secrets).serviceAccount.annotations).toHaveProperty(["eks.amazonaws.com/role-arn"]);
  });

  test("on AKS gets one role for each vault, and the label that mounts its token", () => {
    const { stack, cluster } = aks();
    const stores = ["a", "b"].map((name) => SecretStore.keyVault({ name, vaultId }));
    const secrets = new all.ExternalSecrets(stack, "it", { cluster, stores });
    expect(blocks(secrets, "azurerm_role_assignment")).toMatchObject([
      { role_definition_name: "Key Vault Secrets User", scope: vaultId },
    ]);
    expect(storeOf(secrets, "b").spec.provider.azurekv.vaultUrl).toBe("https://shop.vault.azure.net");
    expect(valuesOf(secrets).podLabels).toEqual({ "azure.workload.identity/use": "true" });
  });

  test("keeps a grant's address when the first of its stores is removed", () => {
    const addresses = (...names: string[]) => {
      const { stack, cluster } = aks();
      new all.ExternalSecrets(stack, "it", {
        cluster,
        stores: names.map((name) => SecretStore.keyVault({ name, vaultId })),
      });
      return Object.keys(JSON.parse(Testing.synth(stack)).resource.azurerm_role_assignment);
    };
    expect(addresses("b")).toEqual(addresses("a", "b"));
  });

  test("on GKE may read the secrets of the store's project", () => {
    const { stack, cluster } = gke();
    const stores = [SecretStore.google({ name: "a", project: "secrets-project" })];
    const secrets = new all.ExternalSecrets(stack, "it", { cluster, stores });
    expect(blocks(secrets, "google_project_iam_member")).toMatchObject([
      { role: "roles/secretmanager.secretAccessor", project: "secrets-project" },
    ]);
    expect(storeOf(secrets, "a").spec.provider).toEqual({ gcpsm: { projectID: "secrets-project" } });
  });

  test("has no drain rule for what could delete a secret in the cloud", () => {
    const { stack, cluster } = eks();
    expect(new all.ExternalSecrets(stack, "it", { cluster }).identity).toBeUndefined();
    const synthesized = Testing.synth(stack);
    expect(synthesized).toContain("ClusterExternalSecret");
    expect(synthesized).not.toContain("PushSecret");
  });
});

describe("the cluster autoscaler", () => {
  test("follows the cluster's version, and may resize only this cluster's groups", () => {
    const { stack, cluster } = eks({ version: "1.34" });
    const autoscaler = new all.ClusterAutoscaler(stack, "it", { cluster });
    expect(valuesOf(autoscaler)).toMatchObject({ image: { tag: "v1.34.5" }, autoDiscovery: { clusterName: "demo" } });
    expect(policyOf(autoscaler)).toContain("aws:ResourceTag/k8s.io/cluster-autoscaler/demo");
  });

  test("finds a self-managed group", () => {
    const group = eks().cluster.addSelfManagedNodeGroup("own", { minSize: 1, maxSize: 3 });
    expect(blocks(group, "aws_autoscaling_group")[0].tag).toMatchObject([
      { key: "k8s.io/cluster-autoscaler/enabled" },
      { key: "k8s.io/cluster-autoscaler/demo", value: "owned" },
    ]);
  });
});

test("metrics-server conflicts with EKS's add-on", () => {
  const { stack, cluster } = eks();
  new all.MetricsServer(stack, "it", { cluster });
  cluster.addAddon("metrics-server");
  expect(() => Testing.synth(stack)).toThrow('over "metrics-server"');
});

test("NVIDIA's plugin selects AKS's GPU nodes in place of the chart's labels, and Auto Mode has its own", () => {
  const azure = aks();
  expect(valuesOf(new all.NvidiaDevicePlugin(azure.stack, "it", azure))).toMatchObject({
    nodeSelector: { "kubernetes.azure.com/accelerator": "nvidia" },
    affinity: null,
  });
  const { stack, cluster } = eks({ autoMode: true });
  const plugin = new all.NvidiaDevicePlugin(stack, "it", { cluster });
  expect(valuesOf(plugin)).not.toHaveProperty("affinity");
  expect(warningsIn(plugin)).toEqual([expect.stringContaining("Auto Mode already provides")]);
});

test("beside the VPC CNI, Cilium is chained to it and gets no role", () => {
  const { stack, cluster } = eks();
  const cilium = new all.Cilium(stack, "it", { cluster });
  expect(valuesOf(cilium)).toMatchObject({ cni: { chainingMode: "aws-cni", exclusive: false }, routingMode: "native" });
  expect([valuesOf(cilium).eni, cilium.identity]).toEqual([undefined, undefined]);
  assertNoTraps(stack);
});

describe("a bootstrap", () => {
  const url = "https://git.example.com/fleet";
  const key = SecretValue.fromFile("deploy.key");

  test("of Argo CD's is an Application, with a Secret for its repository", () => {
    const { stack, cluster } = existing();
    const options = { url, path: "prod", tag: "v1", prune: true, password: key };
    const [application, secret] = objectsOf(new all.ArgoCd(stack, "it", { cluster }).addBootstrap("fleet", options));
    expect(application).toMatchObject({
      metadata: { finalizers: ["resources-finalizer.argocd.argoproj.io"] },
      spec: {
        source: { repoURL: url, path: "prod", targetRevision: "v1" },
        syncPolicy: { automated: { prune: true } },
      },
    });
    expect(secret).toMatchObject({
      metadata: { labels: { "argocd.argoproj.io/secret-type": "repository" } },
      stringData: { type: "git", url, username: "git" },
    });
  });

  test("of Flux's is a source and a Kustomization that prunes nothing, in workloads", () => {
    const { stack, cluster } = existing();
    const options = { url: "ssh://git@git.example.com/fleet", sshPrivateKey: key, knownHosts: "host key" };
    const bootstrap = new all.Flux(stack, "it", { cluster }).addBootstrap("fleet", options);
    const [source, kustomization, secret] = objectsOf(bootstrap);
    expect(source.spec).toMatchObject({ ref: { branch: "main" }, secretRef: { name: secret.metadata.name } });
    expect(kustomization.spec).toMatchObject({ sourceRef: { kind: "GitRepository", name: "fleet" }, prune: false });
    expect(secret.stringData).toEqual({ identity: expect.any(String), known_hosts: "host key" });
    assertInStage(bootstrap, cluster.stages.workloads, stack);
  });

  test("takes nothing along with orderingOnly, where there is no gate", () => {
    const { stack, cluster } = existing({ orderingOnly: true });
    const [application] = objectsOf(new all.ArgoCd(stack, "argo", { cluster }).addBootstrap("a", { url, prune: true }));
    const [, kustomization] = objectsOf(
      new all.Flux(stack, "flux", { cluster }).addBootstrap("a", { url, prune: true }),
    );
    expect([application.metadata.finalizers, kustomization.spec.deletionPolicy]).toEqual([undefined, "Orphan"]);
  });

  test.each<[object, string | RegExp]>([
    [{ url: "git@github.com:example/fleet" }, "ssh://git@github.com/example/fleet"],
    [{ url: "https://s3cret@example.com/fleet" }, /^(?!.*s3cret).*url holds credentials/],
    [{ url: "ssh://git@example.com/fleet" }, "sshPrivateKey is missing"],
    [{ url: "ssh://git@example.com/fleet", sshPrivateKey: key }, "only one of sshPrivateKey and knownHosts"],
    [{ password: "s3cret" }, /^(?!.*s3cret).*password is not a SecretValue/],
    [{ url: "http://example.com/fleet", password: key }, "would travel unencrypted"],
    [{ username: "me" }, "username is set, but password is not"],
    [{ branch: "main", tag: "v1" }, "has branch and tag"],
    [{ commit: "abc123" }, "a commit's full hash"],
    [{ path: "a/../../b" }, "a path from the repository's root"],
  ])("refuses %j", (options, message) => {
    const { stack, cluster } = existing();
    expect(() => new all.Flux(stack, "it", { cluster }).addBootstrap("a", { url, ...options })).toThrow(message);
  });
});

test.each<[string, () => { stack: TerraformStack; cluster: any }, object, string]>([
  ["MetricsServer", aks, {}, "AKS runs its own metrics-server."],
  ["NvidiaDevicePlugin", gke, {}, "GKE runs its own device plugin."],
  ["NvidiaDevicePlugin", existing, { nodeSelector: {} }, "nodeSelector is empty"],
  ["ClusterAutoscaler", gke, {}, "It runs only on EKS"],
  ["Cilium", () => eks({ autoMode: true }), {}, "Auto Mode's built-in CNI"],
  ["Cilium", () => eks({ ipFamily: EksIpFamily.IPV6 }), {}, "The cluster has IPv6 pods"],
  [
    "ExternalSecrets",
    eks,
    { stores: [SecretStore.keyVault({ name: "a", vaultId })] },
    'platform "eks" has no identity',
  ],
  ["ExternalSecrets", eks, { stores: [SecretStore.secretsManager({ name: "a" })] }, "may read nothing"],
  ["ExternalSecrets", aks, { stores: [SecretStore.keyVault({ name: "a", vaultId: "shop" })] }, "The vaultId of a"],
  ["ExternalSecrets", gke, { stores: [0, 1].map(() => SecretStore.google({ name: "a" })) }, "Two stores are named a"],
])("%s refuses bad input (%#)", (name, on, props, message) => {
  const { stack, cluster } = on();
  expect(() => new (all as any)[name](stack, "it", { cluster, ...props })).toThrow(message);
});

test("they fit together, with tokens for their text", () => {
  const { stack, cluster, nodes } = eks();
  const text = new TerraformVariable(stack, "input", {}).stringValue;
  const stores = [SecretStore.parameterStore({ name: "a", keys: [text], arns: [text], region: text })];
  const secrets = new all.ExternalSecrets(stack, "secrets", { cluster, stores });
  const autoscaler = new all.ClusterAutoscaler(stack, "autoscaler", { cluster });
  const flux = new all.Flux(stack, "flux", { cluster });
  const bootstrap = flux.addBootstrap("fleet", { url: text, path: text, commit: text });
  for (const Kind of [all.Cilium, all.MetricsServer, all.NvidiaDevicePlugin]) new Kind(stack, Kind.name, { cluster });
  const order = Order.of(stack);

  assertNoTraps(order);
  assertCreatedBefore(secrets.node.findChild("store-a"), bootstrap, order);
  assertDestroyedBefore(flux.resource, secrets.resource, order);
  assertDestroyedBefore(autoscaler.resource, (nodes as any).resource, order);
  expect(Testing.synth(stack)).not.toContain("TfToken");
});
