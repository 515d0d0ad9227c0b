import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Manifest as KubernetesManifest } from "@cdktf/provider-kubernetes/lib/manifest";
import { App, TerraformStack, TerraformVariable, Testing } from "cdktf";
import {
  Check,
  ClusterConnection,
  ExistingCluster,
  ExistingClusterProps,
  HelmChart,
  SecretValue,
} from "cdktf-kube-lifecycle";
import { kubeconfig } from "../../lib/rehearsal/sandbox/kube/kubeconfig";
import { Authority, KeyPair } from "../../lib/rehearsal/sandbox/support/authority";
import { tempDir } from "../../lib/rehearsal/sandbox/support/process";

const folder = tempDir("connection");
const authority = new Authority();
const server = { host: "https://api.example.com:6443", caCertificate: authority.certificate };
const good = authority.clientCertificate("admin");
const token = SecretValue.fromFile("token");
const base64 = (text: string) => Buffer.from(text).toString("base64");

beforeEach(() => jest.replaceProperty(process, "env", { PATH: process.env.PATH }));
afterEach(() => jest.restoreAllMocks());
afterAll(folder.remove);

function newStack(
  app = new App({ outdir: join(folder.path, "out"), context: { cdktfJsonPath: join(folder.path, "cdktf.json") } }),
  name = "app",
) {
  return new TerraformStack(app, name);
}

function create(connection: ClusterConnection, props: Partial<ExistingClusterProps> = {}, stack = newStack()) {
  return new ExistingCluster(stack, "own", { connection, ...props });
}

const synth = (cluster: ExistingCluster) => JSON.parse(Testing.synth(TerraformStack.of(cluster)));

function write(name: string, text: string) {
  mkdirSync(join(folder.path, "files"), { recursive: true });
  writeFileSync(join(folder.path, "files", name), text);
  return `files/${name}`;
}

function withPair({ certificate, key }: KeyPair, clientKey = SecretValue.fromFile(write("key", key))) {
  return ClusterConnection.fromClientCertificate({ ...server, clientCertificate: certificate, clientKey });
}

describe("material that is at hand is checked at synth", () => {
  test.each([
    [
      authority.serverCertificate(["api.example.com"]),
      /^\[app\/own\] .*not valid for client use: it is the API server's own/,
    ],
    [authority.clientCertificate("admin", { flaw: "expired" }), /expired on/],
    [authority.clientCertificate("admin", { flaw: "wrong-key" }), /key does not match/],
  ])("%#: given directly, and in a kubeconfig", (pair, message) => {
    expect(() => create(withPair(pair))).toThrow(message);
    const user = { "client-certificate-data": base64(pair.certificate), "client-key-data": base64(pair.key) };
    const paths = [write("config", kubeconfig([{ name: "prod", cluster: { server: server.host }, user }]))];
    expect(() => create(ClusterConnection.fromKubeconfig({ paths }))).toThrow(message);
  });

  test("a key is checked if the environment has it, and otherwise left for later", () => {
    const connection = withPair(good, SecretValue.fromEnvironment("KEY"));
    expect(synth(create(connection)).provider.kubernetes[0].exec[0].args[1]).toBe("credential");
    process.env.KEY = authority.clientCertificate("admin", { flaw: "wrong-key" }).key;
    expect(() => create(connection)).toThrow("key does not match");
  });

  test("a missing context lists those of every file in KUBECONFIG", () => {
    const files = ["dev", "prod"].map((name) =>
      write(name, kubeconfig([{ name, cluster: { server: server.host }, user: {} }])),
    );
    process.env.KUBECONFIG = ["absent", ...files].join(":");
    expect(() => create(ClusterConnection.fromKubeconfig({ context: "prd" }))).toThrow(
      'Its contexts are "dev", "prod".',
    );
  });

  test("files that are not there yet become a precondition of the first checkpoint", () => {
    const connection = ClusterConnection.fromToken({ host: server.host, caCertificateFile: "no/ca", token });
    const cluster = create(connection);
    const { precondition } =
      synth(cluster).resource.null_resource[cluster.checkpoints.cluster.friendlyUniqueId].lifecycle;
    expect(precondition).toMatchObject([{ error_message: expect.stringContaining("files that do not exist") }]);
  });
});

test.each<[string, object, object?]>([
  ["mixes username and password into a token connection", { username: "a", password: "hunter2" }],
  ["has no host", { host: "" }],
  ['host is "api.example.com:6443"', { host: "api.example.com:6443" }],
  ['host is "http://api"', { host: "http://api" }],
  ["proxyUrl holds credentials", { proxyUrl: "http://me:hunter2@proxy" }],
  ["token is not a SecretValue", { token: "hunter2" }],
  ["caCertificate holds a private key", { caCertificate: base64(good.key) }],
  ["pass it as caCertificateFile", { caCertificate: "./ca.crt" }],
  ["Both caCertificate and caCertificateFile", { caCertificateFile: "ca.crt" }],
  ["holds a file's contents", { caCertificate: undefined, caCertificateFile: good.key }],
  ["execCommand has no plugin", {}, { overrides: { execCommand: "wrapper" } }],
  ["overrides.endpoint is", {}, { overrides: { endpoint: "127.0.0.1:8443" } }],
  ["minReadyNodes is -1", {}, { minReadyNodes: -1 }],
])("refuses, without quoting a secret: %s", (message, fields, props = {}) => {
  const attempt = () => create(ClusterConnection.fromToken({ ...server, token, ...fields }), props);
  expect(attempt).toThrow(message);
  expect(attempt).not.toThrow(/hunter2|PRIVATE KEY/);
});

test("a plugin and its overrides reach both providers and the program, with the case of variables kept", () => {
  const exec = { command: "aws", args: ["eks", "get-token"], env: { AWS_PROFILE: "prod" } };
  const overrides = {
    endpoint: "https://127.0.0.1:8443",
    proxyUrl: "socks5://127.0.0.1:1080",
    execCommand: "/opt/aws",
  };
  const { provider, locals } = synth(create(ClusterConnection.fromExec({ ...server, exec }), { overrides }));
  const plugin = { ...exec, command: "/opt/aws" };
  expect(provider.kubernetes[0]).toMatchObject({ proxy_url: overrides.proxyUrl, exec: [plugin] });
  expect(provider.helm[0].kubernetes).toMatchObject({ proxy_url: overrides.proxyUrl, exec: plugin });
  expect(Object.values(locals)).toContainEqual(
    expect.objectContaining({
      host: overrides.endpoint,
      proxyUrl: overrides.proxyUrl,
      exec: expect.objectContaining(plugin),
    }),
  );
});

describe("the shell", () => {
  const connection = ClusterConnection.fromToken({ ...server, token });

  test.each(["KUBE_CONFIG_PATHS", "KUBE_CTX", "KUBE_PASSWORD"])(
    "%s is refused at synth, and by the probe if it is set later",
    (name) => {
      expect(JSON.stringify(synth(create(connection)).resource.terraform_data)).toContain(name);
      process.env[name] = "other";
      expect(() => synth(create(connection))).toThrow(`unset ${name}`);
    },
  );

  test("KUBE_CONFIG_PATH is refused only beside another kubeconfig", () => {
    process.env.KUBE_CONFIG_PATH = join(folder.path, "same");
    const withFile = (path: string) => synth(create(ClusterConnection.fromKubeconfig({ paths: [path] })));
    expect(synth(create(connection)).provider.kubernetes[0].config_path).toContain("nowhere");
    expect(withFile("same").provider.kubernetes[0].config_path).toContain("same");
    expect(() => withFile("other")).toThrow("unset KUBE_CONFIG_PATH");
  });

  test("KUBE_HOST is refused only beside a kubernetes_manifest, which would obey it", () => {
    process.env.KUBE_HOST = "https://other";
    expect(synth(create(connection)).provider.kubernetes[0].host).toContain("triggers.host");
    const cluster = create(connection);
    cluster.stages.workloads.add(new KubernetesManifest(TerraformStack.of(cluster), "raw", { manifest: {} }));
    expect(() => synth(cluster)).toThrow("unset KUBE_HOST");
  });
});

describe("orderingOnly", () => {
  const connection = ClusterConnection.fromToken({ ...server, token });
  const orderingOnly = true;

  test("has no provisioner, and refuses what needs one", () => {
    const cluster = create(connection, { orderingOnly });
    expect(JSON.stringify(synth(cluster))).not.toContain("local-exec");
    expect(() => cluster.stages.config.addCheck(Check.nodes())).toThrow("orderingOnly");
    expect(() => synth(create(connection, { orderingOnly, drain: { namespaces: ["shop"] } }))).toThrow("orderingOnly");
  });

  test("reads only the environment variables that Terraform can", () => {
    const from = (name: string) =>
      create(ClusterConnection.fromToken({ ...server, token: SecretValue.fromEnvironment(name) }), { orderingOnly });
    expect(() => from("TOKEN")).toThrow("Export it as TF_VAR_TOKEN");
    expect(synth(from("TF_VAR_token")).variable.token.sensitive).toBe(true);
  });
});

describe("SecretValue", () => {
  test("takes no literal, by any door", () => {
    for (const secret of [good.key, base64(good.key), "sha256~abc", "eyJhbGci.eyJzdWIi.c2ln"]) {
      expect(() => SecretValue.fromFile(secret)).toThrow("not a path");
    }
    expect(() => SecretValue.fromEnvironment("sha256~abc")).toThrow("not a name");
    expect(() => SecretValue.fromReference("hunter2")).toThrow("given a literal");
    expect(() => SecretValue.fromVariable(new TerraformVariable(newStack(), "token", { default: "hunter2" }))).toThrow(
      "Remove the default",
    );
  });

  test("a variable is declared again in another stack, so that no output carries it", () => {
    const base = newStack();
    const apps = newStack(App.of(base), "apps");
    const variable = new TerraformVariable(base, "token", { sensitive: true });
    const cluster = create(
      ClusterConnection.fromToken({ ...server, token: SecretValue.fromVariable(variable) }),
      {},
      base,
    );
    new HelmChart(apps, "web", { cluster, chart: "oci://example.com/web" });
    expect(JSON.parse(Testing.synth(apps)).variable.token.sensitive).toBe(true);
    expect(JSON.stringify(synth(cluster).output ?? {})).not.toContain("var.token");
  });
});
