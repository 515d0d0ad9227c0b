import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { TerraformVariable } from "cdktf";
import { toolchain } from "../../lib/rehearsal/sandbox/support/toolchain";
import { parsePage } from "../docs/pages";
import { orThrow } from "../sandbox";
import { Code, Deployment, useSite, writeChart } from "./edits/site";
import { configMap, deployment, namespace, object } from "./teardown/objects";

const site = useSite({ http: true });
const apiGroup = "rbac.authorization.k8s.io";

/** A token for somebody who may read everything, and change nothing. */
async function reader(): Promise<string> {
  const { kube } = site();
  const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] }];
  await kube.api.apply(object(`${apiGroup}/v1`, "ClusterRole", "reader", { rules }));
  await kube.grant("planner", "reader");
  return kube.issueToken("planner");
}

/** A copy of the stack's folder, far from the project, and a PATH that has only Terraform. */
function bareRunner({ project }: Deployment) {
  const [folder, bin] = ["runner/work", "runner/bin"].map((path) => join(project.dir, path));
  cpSync(project.stack().dir, folder, { recursive: true });
  mkdirSync(bin);
  symlinkSync(join(project.dir, ".bin/terraform"), join(bin, "terraform"));
  return (...args: string[]) =>
    project.tryRun("terraform", [`-chdir=${folder}`, ...args, "-no-color"], { env: { PATH: bin } });
}

test("a plan that was made with read access applies with other credentials, wherever they come from", async () => {
  const { kube, library } = site();
  const { ClusterConnection, ExistingCluster, SecretValue } = library.root;
  const connection = ClusterConnection.fromKubeconfig({ paths: [join(kube.dir, "login")] });
  const app = await site().app({ connection } as never);
  const server = { host: kube.host, caCertificate: kube.caCertificate };
  const signIn = (user: string, token: string) => {
    kube.writeKubeconfig({ file: "login", context: `${user}@cluster`, user: { token } });
    app.project.writeFile("token", token);
    Object.assign(app.project.env, { TF_VAR_exported: token, TF_VAR_declared: token });
  };
  const code = (version: string) => (code: Code) => {
    const variable = new TerraformVariable(code.stack, "declared", { sensitive: true });
    const connections = {
      file: ClusterConnection.fromToken({ ...server, token: SecretValue.fromFile("token") }),
      exported: ClusterConnection.fromToken({ ...server, token: SecretValue.fromEnvironment("TF_VAR_exported") }),
      declared: ClusterConnection.fromToken({ ...server, token: SecretValue.fromVariable(variable) }),
    };
    code.manifest("of-kubeconfig", [configMap("default/kubeconfig", { version })]);
    for (const [name, connection] of Object.entries(connections)) {
      const cluster = new ExistingCluster(code.stack, `by-${name}`, { connection });
      code.manifest(`of-${name}`, [configMap(`default/${name}`, { version })], { cluster });
    }
  };
  const planner = await reader();
  for (const version of ["1", "2"]) {
    signIn("planner", planner);
    await app.write(code(version));
    await app.project.stack().plan({ args: ["-out=saved"] });
    signIn("deployer", kube.adminToken);
    await app.project.stack().run(["apply", "-no-color", "saved"]);
    for (const name of ["kubeconfig", "file", "exported", "declared"])
      expect((await site().live(configMap(`default/${name}`))).data).toEqual({ version });
  }
});

test("who administers one namespace deploys and destroys a chart, and who may only view it is told what a plan needs", async () => {
  const { kube, library } = site();
  const bind = (user: string, role: string) =>
    object(`${apiGroup}/v1`, "RoleBinding", `team/${user}`, {
      roleRef: { apiGroup, kind: "ClusterRole", name: role },
      subjects: [{ apiGroup, kind: "User", name: user }],
    });
  await site().plant(namespace("team"), bind("tenant", "admin"), bind("viewer", "view"));
  const signIn = (user: string) => kube.writeKubeconfig({ file: "team", user: { token: kube.issueToken(user) } });
  const connection = library.root.ClusterConnection.fromKubeconfig({ paths: [signIn("tenant")] });
  const timeouts = { teardownSeconds: 120 };
  const app = await site().app({ connection, markerNamespace: "team", minReadyNodes: 0, timeouts } as never);
  const web = deployment("team/web");
  const chart = writeChart(app, "web", [web]);
  await app.deploy((code) => code.chart("web", chart, { namespace: "team" }));
  expect(await site().live(web)).toBeDefined();

  signIn("viewer");
  const refused = await app.project.tryPlan();
  expect(refused.text).toContain('"viewer" cannot list resource "secrets" in API group "" in the namespace "team"');
  expect(refused.text).not.toContain("will be created");
  expect(refused.exitCode).toBe(1);

  signIn("tenant");
  await app.project.destroy();
  await site().expectGone(web);
});

test("a plan fails at once on a runner that lacks Node.js or a credential plugin", async () => {
  const { kube, library } = site();
  const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "absent-login" };
  const paths = [kube.writeKubeconfig({ user: { exec: { ...exec, installHint: "Get it from the platform team." } } })];
  const { ClusterConnection, ExistingCluster } = library.root;
  const app = await site().app({ connection: ClusterConnection.fromKubeconfig({ paths }) } as never);
  const connection = ClusterConnection.fromExec({ host: kube.host, exec: { command: "other-login" } });
  await app.write((code) => new ExistingCluster(code.stack, "other", { connection }));
  const { text } = await app.project.tryPlan();
  expect(text).toMatch(/plugin "absent-login" is not installed.*?Get it from the platform team/);
  expect(text).toContain('[app/other] The credential plugin "other-login" is not installed');

  const result = await bareRunner(app)("plan");
  expect(result.text).toMatch(/install_nodejs_20_or_later.*"node": executable file not found/);
});

test("a stack that ships its Node.js needs only Terraform and its own folder", async () => {
  const { kube, library } = site();
  const { ClusterConnection, SecretValue } = library.root;
  const token = SecretValue.fromEnvironment("TOKEN");
  const connection = ClusterConnection.fromToken({ host: kube.host, caCertificate: kube.caCertificate, token });
  const app = await site().app({ connection, nodeBinary: process.execPath } as never);
  app.project.env.TOKEN = kube.adminToken;
  const [web, settings] = [deployment("shipped/web"), configMap("default/shipped")];
  const chart = writeChart(app, "shipped", [web]);
  await app.write((code) => [code.chart("shipped", chart, { namespace: "shipped" }), code.manifest("m", [settings])]);

  const terraform = bareRunner(app);
  orThrow(await terraform("init"));
  orThrow(await terraform("apply", "-auto-approve"));
  await site().watch(web, settings);
  orThrow(await terraform("destroy", "-auto-approve"));
  await site().expectGone(web, settings, namespace("shipped"));
});

test("actionlint accepts the manual's pipeline", async () => {
  const [{ code }] = parsePage("docs/ci.md").blocks.filter(({ language }) => language === "yaml");
  const { bin } = await toolchain("actionlint");
  const lint = (input: string) => spawnSync(join(bin, "actionlint"), ["-"], { input, encoding: "utf8" }).stdout;
  expect(lint(code)).toBe("");
  expect(lint(code.replace("needs: plan", "needs: none"))).toContain('needs job "none"');
});
