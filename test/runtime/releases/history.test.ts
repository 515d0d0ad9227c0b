import { KubeClient } from "../../../lib/runtime/kube/client";
import { pack, unpack } from "../../../lib/runtime/kube/helm";
import { Revision } from "../../../lib/runtime/releases/history";
import { afterTest, mockApi, scratch, Status, TOKEN } from "../mock-api";

const RELEASE = { namespace: "shop", name: "web" };
const NAME = "sh.helm.release.v1.web.1";

/** One record of Helm's, behind the API server's check of `resourceVersion`. */
async function record(stored: object) {
  let secret: any;
  const write = (release: string) => {
    const resourceVersion = String(Number(secret?.metadata.resourceVersion ?? 0) + 1);
    secret = { metadata: { ...RELEASE, name: NAME, labels: { name: "web" }, resourceVersion }, data: { release } };
    return secret;
  };
  const api = await mockApi({
    [`/api/v1/namespaces/shop/secrets/${NAME}`]: ({ method, body }) => {
      if (method === "GET") return secret;
      const { resourceVersion = secret.metadata.resourceVersion } = body.metadata;
      return resourceVersion === secret.metadata.resourceVersion ? write(body.data.release) : new Status(409);
    },
  });
  const connection = { ...api.connection, token: { file: scratch().write("token", TOKEN) } };
  const client = await KubeClient.connect({ connection, timeoutSeconds: 600 });
  afterTest({ stop: () => client.close() });
  const set = (value: any) => write(pack(value));
  return { api, set, revision: new Revision(client, set(stored)), now: () => unpack(secret, RELEASE) };
}

const hooks = [{ events: ["pre-install", "pre-delete"] }];

test("a record that another run has rewritten meanwhile keeps both changes", async () => {
  const { revision, set, now } = await record({ info: { status: "pending-upgrade" }, hooks });
  set({ info: { status: "deployed" }, hooks });

  await revision.rewrite(() => ({ armed: false }));

  expect(now()).toEqual({
    info: { status: "deployed" },
    hooks: [{ events: ["pre-install", "kube-lifecycle/pre-delete"] }],
  });
});

test("delete hooks come back as they were, and an edit that changes nothing writes nothing", async () => {
  const { revision, api, now } = await record({ hooks });
  await revision.rewrite(() => ({ armed: true }));
  expect(api.calls).toEqual([]);

  for (const armed of [false, false, true]) await revision.rewrite(() => ({ armed }));

  expect(now()).toEqual({ hooks });
  expect(api.calls).toHaveLength(2);
});

test("a record that never holds still is given up", async () => {
  const { revision, set } = await record({});
  const edit = () => (set({}), { status: "failed" });
  await expect(revision.rewrite(edit)).rejects.toThrow(/keeps changing/);
});
