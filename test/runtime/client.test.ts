import { gzipSync } from "node:zlib";
import { ApiError, Transient } from "../../lib/runtime/errors";
import { KubeClient } from "../../lib/runtime/kube/client";
import { pathOf } from "../../lib/runtime/kube/discovery";
import { readRelease } from "../../lib/runtime/kube/helm";
import { objectsIn } from "../../lib/runtime/releases/documents";
import { afterTest, base64, inTurn, mockApi, scratch, Status, TOKEN } from "./mock-api";

async function connect(routes: Parameters<typeof mockApi>[0]) {
  const api = await mockApi(routes);
  const connection = { ...api.connection, token: { file: scratch().write("token", TOKEN) } };
  const client = await KubeClient.connect({ connection, timeoutSeconds: 600 });
  afterTest({ stop: () => client.close() });
  return { api, client };
}

test("a list follows every page, with its selector", async () => {
  const { api, client } = await connect({
    "/things": inTurn({ items: [1, 2], metadata: { continue: "a b" } }, { items: [3] }),
  });
  expect(await client.list("/things", { labelSelector: "x in (y)" })).toEqual([1, 2, 3]);
  expect(api.calls[1].query).toEqual({ labelSelector: "x in (y)", limit: "500", continue: "a b" });
});

test("a read rides out a few hiccups, and a write is made once", async () => {
  const drop = (_: unknown, response: any) => void response.destroy();
  const { api, client } = await connect({
    "/flaky": inTurn(new Status(429), new Status(503), drop, { ok: true }),
    "/broken": new Status(503),
  });
  expect(await client.get("/flaky")).toEqual({ ok: true });
  await expect(client.get("/broken")).rejects.toBeInstanceOf(ApiError);
  await expect(client.delete("/broken")).rejects.toBeInstanceOf(ApiError);
  expect(api.calls).toHaveLength(4 + 4 + 1);
});

test("a list that expires between pages is never taken for complete", async () => {
  const { client } = await connect({ "/things": inTurn({ items: [1], metadata: { continue: "a" } }, new Status(410)) });
  await expect(client.list("/things")).rejects.toBeInstanceOf(Transient);
});

test("only the API server's own 404 means that something is absent", async () => {
  const { client } = await connect({
    "/unserved": (_, response) => void response.writeHead(404).end("404 page not found\n"),
    "/proxy": (_, response) => void response.writeHead(404).end("<html>nginx</html>"),
    "/login": (_, response) => void response.end("<html>Sign in</html>"),
  });
  expect([await client.get("/gone"), await client.list("/unserved"), await client.delete("/gone")]).toEqual([
    undefined,
    [],
    false,
  ]);
  await expect(client.get("/proxy")).rejects.toBeInstanceOf(ApiError);
  await expect(client.list("/proxy")).rejects.toBeInstanceOf(ApiError);
  await expect(client.get("/login")).rejects.toThrow("not with JSON");
});

test("a delete names the UID, and a namesake counts as gone", async () => {
  const { api, client } = await connect({
    "/thing": inTurn({}, new Status(409, "Precondition failed: UID", "Conflict")),
  });
  expect([await client.delete("/thing", { uid: "1" }), await client.delete("/thing", { uid: "1" })]).toEqual([
    true,
    false,
  ]);
  expect(api.calls[0].body.preconditions).toEqual({ uid: "1" });
});

test("discovery finds a kind outside the preferred version, and does not remember a miss", async () => {
  const { api, client } = await connect({});
  expect(await client.discovery.byGroup("a.io", "Policy")).toBeUndefined();
  const versions = [{ groupVersion: "a.io/v1" }, { groupVersion: "a.io/v1beta1" }];
  api.routes["/apis/a.io"] = { preferredVersion: versions[0], versions };
  api.routes["/apis/a.io/v1"] = { resources: [] };
  api.routes["/apis/a.io/v1beta1"] = {
    resources: ["policies", "policies/status"].map((name) => ({ name, kind: "Policy", namespaced: true })),
  };
  const resource = await client.discovery.byGroup("a.io", "Policy");
  expect(pathOf(resource!, "shop", "a/b")).toBe("/apis/a.io/v1beta1/namespaces/shop/policies/a%2Fb");
});

test("a release is read from its highest revision", async () => {
  const record = { version: 10, info: { status: "deployed" }, hooks: [{ name: "h", events: ["pre-delete"] }] };
  const { client } = await connect({
    "/api/v1/namespaces/n/secrets": {
      items: ["9", "10"].map((version) => ({ metadata: { name: `v${version}`, labels: { version } } })),
    },
    "/api/v1/namespaces/n/secrets/v10": {
      data: { release: base64(gzipSync(JSON.stringify(record)).toString("base64")) },
    },
  });
  expect(await readRelease(client, { namespace: "n", name: "r" })).toMatchObject({
    revision: 10,
    status: "deployed",
    hooks: [{ events: ["pre-delete"] }],
  });
});

test("a manifest's objects are found in YAML, JSON and lists, and not inside other objects", () => {
  const manifest = [
    "# Source: a\napiVersion: apps/v1\nspec:\n  replicas: 2\nkind: Deployment\nmetadata:\n  name: 'one'",
    '{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "two", "namespace": "x"}}',
    "kind: List\nitems:\n- {apiVersion: apps/v1, kind: Deployment, metadata: {name: three}}",
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: none}\ndata:\n  a: |\n    ---\n    kind: Deployment",
    "spec:\n  x: &name four\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: *name}",
    "# nothing",
  ].join("\n---\n");
  const found = objectsIn(manifest, ["Deployment"]);
  expect(found.map(({ metadata }) => metadata.name)).toEqual(["one", "two", "three", "four"]);
  expect(found[0].spec).toEqual({ replicas: 2 });
});
