import { strictEqual } from "node:assert";
import type { KubeCluster } from "../../sandbox";
import { type Bench, withCluster } from "../bench";
import { type Sample, sideBySide, timed } from "../measure";
import { bare, type Contender, library, projectOn } from "../releases";
import { type Line, ratio } from "../report";

const SIZES = [
  { count: 10, limit: 2.5 },
  { count: 100, limit: 1.3 },
];

export async function change(bench: Bench): Promise<Line[]> {
  const lines: Line[] = [];
  for (const { count, limit } of bench.small ? SIZES.slice(0, 1) : SIZES) {
    const [ours, theirs] = await withCluster(async (kube) =>
      sideBySide(bench.runs(5), [
        await changer(kube, library, count, "ours-0"),
        await changer(kube, bare, count, "bare-0"),
      ]),
    );
    const what = `Plan and apply of one changed field in ${count} charts and manifests / ${count} bare releases`;
    lines.push(ratio(what, "seconds", ours, theirs, limit));
  }
  return lines;
}

/** Deploys the releases. Each call of the result changes a field of the ConfigMap, and times one `terraform apply`. */
async function changer(kube: KubeCluster, contender: Contender, count: number, configMap: string) {
  const project = await projectOn(kube);
  await project.synth(contender(kube, { count }));
  await project.deploy();
  let changes = 0;
  return async (): Promise<Sample> => {
    const field = `change-${++changes}`;
    await project.synth(contender(kube, { count, field }));
    // If an `init` is due, it runs now, and is not timed.
    await project.stack().run(["version"]);
    const sample = await timed(() => project.deploy());
    strictEqual((await kube.api.get(`/api/v1/namespaces/default/configmaps/${configMap}`)).data.field, field);
    return sample;
  };
}
