import { strictEqual } from "node:assert";
import type { KubeApi } from "../../sandbox";
import { type Bench, withCluster } from "../bench";
import { sideBySide } from "../measure";
import { type Line, ratio } from "../report";

const SERVICES = "/api/v1/namespaces/shop/services";
const LANES = 16;

export function drain(bench: Bench): Promise<Line[]> {
  return withCluster(async (kube) => {
    const { api } = kube;
    await api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
    const marker = { namespace: "kube-system", name: "marker" };
    const { uid } = (await api.create({ apiVersion: "v1", kind: "ConfigMap", metadata: marker })).metadata;
    const teardown = bench.program(kube, "teardown", {
      stage: "config",
      marker: { ...marker, uid },
      drain: { deleteVolumeClaims: false, rules: [] },
      releases: [],
    });
    finalizeAtOnce(api);

    const drainOf = (count: number) => async () => {
      await createServices(api, count);
      strictEqual((await api.list(SERVICES)).length, count);
      const sample = await teardown();
      strictEqual((await api.list(SERVICES)).length, 0);
      return sample;
    };
    const [large, small] = await sideBySide(bench.runs(3), [drainOf(1000), drainOf(100)]);
    const what = "Drain of 1,000 / 100 Services";
    return [
      ratio(what, "seconds", large, small, 12),
      ratio(what, "megabytes", large, small, 12),
      {
        what: "Drain of 1,000 Services: peak memory",
        figure: `${large.megabytes.toFixed(0)} MB`,
        target: "< 200 MB",
        holds: large.megabytes < 200,
      },
    ];
  });
}

async function createServices(api: KubeApi, count: number): Promise<void> {
  const indexes = Array(count).keys();
  const lane = async () => {
    for (const index of indexes) {
      await api.request("POST", SERVICES, {
        metadata: { name: `web-${index}`, finalizers: ["service.kubernetes.io/load-balancer-cleanup"] },
        spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
      });
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
}

/** The sandbox's controllers look at every object after each change, which would cost more than the drain itself. */
function finalizeAtOnce(api: KubeApi): void {
  const lanes: Promise<unknown>[] = Array(LANES).fill(Promise.resolve());
  const seen = new Set<string>();
  api.watch(SERVICES, (_, { metadata: { uid, name, deletionTimestamp } }) => {
    if (!deletionTimestamp || seen.has(uid)) return;
    const lane = seen.add(uid).size % LANES;
    lanes[lane] = lanes[lane].then(() => api.patch(`${SERVICES}/${name}`, { metadata: { finalizers: null } }));
  });
}
