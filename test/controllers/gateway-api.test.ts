import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TerraformStack, Testing } from "cdktf";
import { stringify } from "yaml";
import * as all from "../../lib/controllers";
import { download } from "../../lib/controllers/gateway-api/download";
import { assertCreatedBefore, assertDestroyedBefore, assertNoTraps, Order } from "../../lib/testing";
import { crd } from "../sandbox";
import { eks, existing, gke, valuesOf, zones } from "./support";

const folder = mkdtempSync(join(tmpdir(), "gateway-api-"));
const write = (name: string, text: string) => (writeFileSync(join(folder, name), text), join(folder, name));
const files = [write("crds.yaml", stringify(crd("gateway.networking.k8s.io/v1", "Gateway")))];
beforeAll(() => void (process.env.XDG_CACHE_HOME = folder));
afterAll(() => rmSync(folder, { recursive: true }));

test("each controller that is given the CRDs turns its support on, and is installed after them", () => {
  const { stack, cluster } = eks({ vpcCni: false, bootstrapSelfManagedAddons: false });
  const gatewayApi = new all.GatewayApi(stack, "gateway-api", { cluster, files });
  const expected = {
    AwsLoadBalancerController: { controllerConfig: { featureGates: { ALBGatewayAPI: true } } },
    CertManager: { config: { gatewayAPI: { enabled: true } } },
    Cilium: { gatewayAPI: { enabled: true }, kubeProxyReplacement: true },
    ExternalDns: { sources: expect.arrayContaining(["ingress", "gateway-httproute"]) },
    Traefik: { providers: { kubernetesGateway: { enabled: true } } },
  };
  const props = { cluster, gatewayApi, dnsZones: [zones.eks] };
  const made = Object.keys(expected).map((name) => new (all as any)[name](stack, name, props));
  expect(made.map(valuesOf)).toMatchObject(Object.values(expected));
  const order = Order.of(stack);
  assertNoTraps(order);
  for (const { resource } of made) {
    assertCreatedBefore(gatewayApi.manifest!, resource, order);
    assertDestroyedBefore(resource, gatewayApi.manifest!, order);
  }
});

test("a controller in a later stack can use them", () => {
  const { stack, cluster } = existing();
  const gatewayApi = new all.GatewayApi(stack, "gateway-api", { cluster, files });
  const { resource } = new all.Traefik(new TerraformStack(stack.node.root as never, "later"), "it", {
    cluster,
    gatewayApi,
  });
  assertCreatedBefore(gatewayApi.manifest!, resource, stack.node.root as never);
});

test("where GKE installs them, they are only waited for", () => {
  const { stack, cluster } = gke({ gatewayApi: true });
  expect(() => new all.GatewayApi(stack, "own", { cluster, files })).toThrow("GKE installs this cluster's CRDs");
  expect(new all.GatewayApi(stack, "it", { cluster }).manifest).toBeUndefined();
});

test("with install: false the nodes' checkpoint waits for them", () => {
  const { stack, cluster } = existing();
  const gatewayApi = new all.GatewayApi(stack, "it", { cluster, install: false });
  new all.Cilium(stack, "cilium", { cluster, gatewayApi, podCidr: "10.42.0.0/16" });
  const steps = Object.entries(JSON.parse(Testing.synth(stack)).resource.terraform_data);
  const waiting = steps.filter(([, step]) => JSON.stringify(step).includes("httproutes.gateway.networking.k8s.io"));
  expect(waiting.map(([name]) => name)).toEqual([expect.stringContaining("nodes")]);
});

test("gatewayApi: true says what to pass instead", () => {
  const { stack, cluster } = existing();
  expect(() => new all.Traefik(stack, "it", { cluster, gatewayApi: true as never })).toThrow("Pass a new GatewayApi(");
});

describe("the download", () => {
  const { stack } = existing();
  const urlOf = (name: string, text: string) => pathToFileURL(write(name, text)).href;
  const hashOf = (text: string) => createHash("sha256").update(text).digest("hex");

  test("joins the files, and happens once", () => {
    const [urls, joined] = [[urlOf("a", "a: 1\n"), urlOf("b", "b: 2\n")], "a: 1\n---\nb: 2\n---\n"];
    const file = download(stack, urls, hashOf(joined));
    rmSync(join(folder, "a"));
    expect([download(stack, urls, hashOf(joined)), readFileSync(file, "utf8")]).toEqual([file, joined]);
  });

  test("refuses other content, and names the remedy when it fails", () => {
    expect(() => download(stack, [urlOf("c", "changed")], hashOf("pinned"))).toThrow("the pinned checksum");
    const missing = pathToFileURL(join(folder, "missing")).href;
    expect(() => download(stack, [missing], hashOf("pinned"))).toThrow(/Could not download.*pass it in files/);
  });
});
