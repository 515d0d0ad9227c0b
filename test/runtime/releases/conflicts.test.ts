import { ApiError } from "../../../lib/runtime/errors";
import { apply } from "../../../lib/runtime/releases/apply";
import { clearTheWay } from "../../../lib/runtime/releases/conflicts";
import { readDocs } from "../../../lib/runtime/releases/documents";
import { pruneEarly } from "../../../lib/runtime/releases/prune";

jest.mock("../../../lib/runtime/releases/apply", () => ({ apply: jest.fn() }));
jest.mock("../../../lib/runtime/releases/dropped", () => ({
  progressOf: async () => ({ unrendered: mockUnrendered }),
}));
jest.mock("../../../lib/runtime/releases/run-file", () => ({ readRendered: () => mockRendered }));
jest.mock("../../../lib/runtime/releases/prune", () => ({ pruneEarly: jest.fn() }));

let [mockUnrendered, mockRendered, leftBehind] = [[] as object[], [] as object[], true];
beforeEach(() => void ([mockUnrendered, mockRendered, leftBehind] = [[{}], [], true]));

const one = (apiVersion: string, kind: string, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});
const service = (name: string, ...ports: number[]) =>
  one("v1", "Service", name, { ports: ports.map((nodePort) => ({ port: 8080, nodePort })) });
const ingress = (name: string, host: string) =>
  one("networking.k8s.io/v1", "Ingress", name, { ingressClassName: "nginx", rules: [{ host, path: "/" }] });
const workload = (kind: string, name: string, port: object, pod: object = {}) =>
  one("apps/v1", kind, name, { template: { spec: { containers: [{ ports: [port] }], ...pod } } });
const LEFT = [
  workload("DaemonSet", "agent", { containerPort: 9100, hostPort: 9100, protocol: "TCP" }),
  workload("Deployment", "proxy", { containerPort: 80, hostPort: 80, protocol: "TCP" }),
  ...[service("a", 30080), service("b", 30081), ingress("c", "c.example.com"), ingress("d", "d.example.com")],
  ...[ingress("web", "shop.example.com"), ingress("api", "shop.example.com")],
  one("v1", "Service", "balancer", { ports: [{ port: 30082, nodePort: 31000 }] }),
];

/** The names of the left-over objects that go, if the API server gives these refusals in turn. */
async function removedFor(object: object, ...refusals: string[]): Promise<string[]> {
  const removed: string[] = [];
  jest.mocked(apply).mockImplementation(async () => {
    if (refusals.length > 0) throw new ApiError(refusals.shift()!, 422, "Invalid", "");
  });
  jest.mocked(pruneEarly).mockImplementation(async (_, __, isInTheWay) => {
    const before = removed.length;
    for (const left of LEFT) {
      const { name } = left.metadata;
      const item = { resource: left, namespace: "default", name } as any;
      if (!removed.includes(name) && (!isInTheWay || (await isInTheWay(item)))) removed.push(name);
    }
    return removed.length > before;
  });
  const live = async ({ metadata }) => ({ object: LEFT.find((left) => left.metadata.name === metadata.name) });
  const rendering = { stack: { live }, declared: { fingerprint: "this" }, namespace: "default" };
  await clearTheWay(rendering as any, readDocs(JSON.stringify(object)), { leftBehind, unrendered: ["this"] } as any);
  return removed;
}

const allocated = (port: number) =>
  `spec.ports[0].nodePort: Invalid value: ${port}: provided port is already allocated`;
const denied = (why: string) => `admission webhook "validate.nginx.ingress.kubernetes.io" denied the request: ${why}`;

test("only the holders of the ports that are refused go", async () => {
  expect(await removedFor(service("new", 30080), allocated(30080))).toEqual(["a"]);
  expect(await removedFor(service("new", 30080, 30081), allocated(30080), allocated(30081))).toEqual(["a", "b"]);
  expect(await removedFor(service("new", 30080))).toEqual([]);
});

test("the holder of a host name goes if a webhook refuses it as taken, and for no other reason", async () => {
  const wanted = ingress("new", "c.example.com");
  const taken = denied('host "c.example.com" and path "/" is already defined in ingress default/c');
  expect(await removedFor(wanted, taken)).toEqual(["c"]);
  expect(await removedFor(wanted, denied('host "c.example.com" is not allowed'))).toEqual([]);
});

test("of two Ingresses with one host, only the one that the refusal names goes", async () => {
  const taken = denied('host "shop.example.com" and path "/" is already defined in ingress default/web');
  expect(await removedFor(ingress("new", "shop.example.com"), taken)).toEqual(["web"]);
});

test("a number that two Services can share costs no Service its life", async () => {
  expect(await removedFor(service("new", 30082), allocated(30082))).toEqual([]);
  const twice = '.spec.ports: duplicate entries for key [port=8080,protocol="TCP"]';
  expect(await removedFor(service("new", 32000, 32001), twice)).toEqual([]);
});

test("nothing is asked unless an uninstall or another release's upgrade may have left something", async () => {
  leftBehind = false;
  mockRendered = [
    { fingerprint: "this", drops: true },
    { fingerprint: "other", drops: false },
  ];
  expect(await removedFor(service("new", 30080), allocated(30080))).toEqual([]);
  mockRendered.push({ fingerprint: "third", drops: true });
  expect(await removedFor(service("new", 30080), allocated(30080))).toEqual(["a"]);
});

test("the last chart to be rendered lets all of them go", async () => {
  mockUnrendered = [];
  expect(await removedFor(service("new"))).toHaveLength(LEFT.length);
});

test.each<[string, object, object, string[]]>([
  ["DaemonSet", { hostPort: 9100 }, { nodeSelector: null }, ["agent"]],
  ["Deployment", { containerPort: 9100 }, { hostNetwork: true }, ["agent"]],
  ["DaemonSet", { hostPort: 80 }, {}, ["proxy"]],
  ["Deployment", { hostPort: 80 }, {}, []],
  ["DaemonSet", { containerPort: 9100 }, {}, []],
  ["DaemonSet", { hostPort: 9100, protocol: "UDP" }, {}, []],
  ["DaemonSet", { hostPort: 9100 }, { nodeSelector: { pool: "edge" } }, []],
])("a %s with the port %j and %j cannot run beside %j", async (kind, port, pod, gone) => {
  expect(await removedFor(workload(kind, "new", port, pod))).toEqual(gone);
});
