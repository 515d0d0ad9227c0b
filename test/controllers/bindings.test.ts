import { execFileSync } from "node:child_process";
import { join } from "node:path";
import ts from "typescript";

const CLOUD_BINDINGS = /@cdktf\/provider-(aws|azurerm|google)/;
const root = join(__dirname, "../..");

test("the entry point loads, and installs controllers, where no cloud's bindings are installed", () => {
  // Node's own resolution is watched, which jest replaces.
  const script = `
    const Module = require("node:module");
    const resolve = Module._resolveFilename;
    Module._resolveFilename = (name, ...rest) => {
      if (${CLOUD_BINDINGS}.test(name)) throw new Error("not installed: " + name);
      return resolve(name, ...rest);
    };
    const { TerraformStack, Testing } = require("cdktf");
    const { ClusterConnection, ExistingCluster } = require("./lib");
    const { ArgoCd, CertManager, Cilium, ExternalDns, Traefik } = require("./lib/controllers");
    const stack = new TerraformStack(Testing.app(), "main");
    const cluster = new ExistingCluster(stack, "cluster", { connection: ClusterConnection.fromKubeconfig({ paths: ["k"] }) });
    for (const Kind of [ArgoCd, CertManager, Traefik]) new Kind(stack, Kind.name, { cluster });
    new Cilium(stack, "cilium", { cluster, podCidr: "10.42.0.0/16" });
    new ExternalDns(stack, "dns", { cluster, ownerId: "main", values: { provider: { name: "cloudflare" } } });
    console.log(Object.keys(JSON.parse(Testing.synth(stack)).resource.helm_release).length);
    try { require("./lib/controllers/karpenter/queue"); } catch (error) { console.log(error.message); }`;
  const output = execFileSync(process.execPath, ["--require", "tsx/cjs", "-e", script], {
    cwd: root,
    encoding: "utf8",
  });
  expect(output).toMatch(/^5\nnot installed: @cdktf\/provider-aws/);
});

test("its declarations refer to no cloud's bindings, however indirectly", () => {
  const files = new Set([join(root, "lib/controllers/index.ts")]);
  const packages = new Set<string>();
  for (const fileName of files) {
    const compilerOptions = { stripInternal: true };
    const { outputText } = ts.transpileDeclaration(ts.sys.readFile(fileName)!, { fileName, compilerOptions });
    for (const { fileName: name } of ts.preProcessFile(outputText).importedFiles) {
      const base = join(fileName, "..", name);
      if (name.startsWith(".")) files.add(ts.sys.fileExists(`${base}.ts`) ? `${base}.ts` : join(base, "index.ts"));
      else packages.add(name);
    }
  }
  expect([...files]).toContain(join(root, "lib/eks/types.ts"));
  expect([...packages].filter((name) => CLOUD_BINDINGS.test(name))).toEqual([]);
});
