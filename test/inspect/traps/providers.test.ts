import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusterAuth } from "@cdktf/provider-aws/lib/data-aws-eks-cluster-auth";
import { DataGoogleClientConfig } from "@cdktf/provider-google/lib/data-google-client-config";
import { Manifest } from "@cdktf/provider-kubernetes/lib/manifest";
import { Namespace } from "@cdktf/provider-kubernetes/lib/namespace";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformLocal, TerraformStack, TerraformVariable } from "cdktf";
import { check, plainCluster, plainProviders } from "../support";

const host = "https://k8s.example.com";
const onBoth = (trap: string) => [`warning ${trap} s/provider.helm`, `warning ${trap} s/provider.kubernetes`];
const namespace = (stack: TerraformStack, config: object = {}) =>
  new Namespace(stack, "ns", { metadata: {}, ...config });

describe("no-provider", () => {
  const aliased = (stack: TerraformStack) => new KubernetesProvider(stack, "k", { alias: "prod", host });

  test("a resource that forgets the only, aliased provider", () => {
    expect(check((s) => [aliased(s), namespace(s)])).toEqual(["warning no-provider s/ns"]);
    expect(check((s) => namespace(s, { provider: aliased(s) }))).toEqual([]);
  });

  test("a provider that names no cluster", () => {
    expect(check((s) => [new KubernetesProvider(s, "k", {}), namespace(s)])).toEqual(["warning no-provider s/ns"]);
    expect(check((s) => [new KubernetesProvider(s, "k", { configPath: "~/.kube/config" }), namespace(s)])).toEqual([]);
  });

  test("a provider of another stack cannot work", () => {
    const found = check((s, app) => namespace(s, { provider: aliased(new TerraformStack(app, "other")) }));
    expect(found).toEqual(["error no-provider s/ns"]);
  });
});

describe.each([
  ["manifest-on-new-cluster", (stack: TerraformStack) => new Manifest(stack, "ns", { manifest: {} })],
  ["import-on-new-cluster", (stack: TerraformStack) => namespace(stack).importFrom("default")],
])("%s", (trap, add) => {
  test("in the stack that creates the cluster", () => {
    expect(check((s) => [plainProviders(s, plainCluster(s).endpoint), add(s)])).toEqual([`error ${trap} s/ns`]);
  });

  test("in a later stack", () => {
    const later = check((s, app) => [
      plainProviders(s, plainCluster(new TerraformStack(app, "infra")).endpoint),
      add(s),
    ]);
    expect(later).toEqual([]);
  });

  test("on a cluster that exists, beside one that is new", () => {
    expect(check((s) => [plainCluster(s), plainProviders(s, host), add(s)])).toEqual([]);
  });
});

describe("static-token", () => {
  const eksToken = (stack: TerraformStack) => new DataAwsEksClusterAuth(stack, "auth", { name: "prod" }).token;
  test.each<[string, (stack: TerraformStack) => string]>([
    ["from EKS", eksToken],
    ["from Google", (s) => new DataGoogleClientConfig(s, "auth").accessToken],
    ["through a local", (s) => new TerraformLocal(s, "token", eksToken(s)).asString],
    ["from another stack", (s) => eksToken(new TerraformStack(s.node.scope!, "infra"))],
    ["pasted in", () => "k8s-aws-v1.made-up"],
  ])("a token %s", (_, token) => {
    expect(check((s) => plainProviders(s, host, { token: token(s) }))).toEqual(onBoth("static-token"));
  });

  test("a token from a variable may be long-lived", () => {
    expect(check((s) => plainProviders(s, host, { token: new TerraformVariable(s, "token", {}).stringValue }))).toEqual(
      [],
    );
  });

  test("exec", () => {
    const exec = [{ apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws" }];
    expect(check((s) => new KubernetesProvider(s, "k", { host, exec }))).toEqual([]);
  });
});

describe("deferred-provider", () => {
  const fedBy = (config: (stack: TerraformStack) => object) =>
    check((s) => plainProviders(s, new DataAwsEksCluster(s, "lookup", { name: "eks", ...config(s) }).endpoint));

  test.each<[string, (stack: TerraformStack) => object]>([
    ["depends on the cluster", (s) => ({ dependsOn: [plainCluster(s)] })],
    ["refers to the cluster", (s) => ({ name: plainCluster(s).name })],
    ["refers to it through a local", (s) => ({ name: new TerraformLocal(s, "name", plainCluster(s).id).asString })],
  ])("a data source that %s", (_, config) => {
    expect(fedBy(config)).toEqual(onBoth("deferred-provider"));
  });

  test("a data source that waits for nothing in its stack", () => {
    expect(fedBy(() => ({}))).toEqual([]);
    expect(fedBy((s) => ({ name: plainCluster(new TerraformStack(s.node.scope!, "infra")).name }))).toEqual([]);
  });
});
