import { strictEqual } from "node:assert";
import type { Project } from "../../sandbox";
import { type Bench, withCluster } from "../bench";
import { sideBySide, timed } from "../measure";
import { bare, library, projectOn } from "../releases";
import { type Line, ratio } from "../report";

export function plan(bench: Bench): Promise<Line[]> {
  return withCluster(async (kube) => {
    const [ours, theirs] = [await projectOn(kube), await projectOn(kube)];
    const kilobytes: number[] = [];
    for (const count of [100, 300]) {
      await ours.synth(library(kube, { count }));
      await ours.deploy();
      kilobytes.push(JSON.stringify(ours.stack().state, null, 2).length / 1000);
    }
    await theirs.synth(bare(kube, { count: 300 }));
    await theirs.deploy();

    const planOf = (project: Project) => () => timed(async () => strictEqual((await project.plan()).empty, true));
    const [a, b] = await sideBySide(bench.runs(3), [planOf(ours), planOf(theirs)]);
    const [small, large] = kilobytes;
    return [
      ratio("Empty plan of 300 charts and manifests / 300 bare releases", "seconds", a, b, 1.3),
      {
        what: "State of 300 / 100 charts and manifests",
        figure: `${large.toFixed(0)} kB / ${small.toFixed(0)} kB = ${(large / small).toFixed(2)}×`,
        target: "≤ 3×",
        holds: large <= 3 * small,
      },
    ];
  });
}
