import { buildGraph } from "../../../lib/inspect/graph";
import type { Bench } from "../bench";
import { sideBySide } from "../measure";
import { type Line, ratio } from "../report";

export async function scale(bench: Bench): Promise<Line[]> {
  return [...(await tenfold(bench, "staged", 500, "resources")), ...(await tenfold(bench, "eks", 2, "EKS clusters"))];
}

async function tenfold(bench: Bench, name: string, size: number, unit: string): Promise<Line[]> {
  const apps = [size * 10, size].map((count) => bench.app(name, [count]));
  const contenders = apps.map((app) => app.run);
  const [large, small] = await sideBySide(bench.runs(3), contenders);
  const [many, few] = apps.map((app) => edgesForEachMember(app.read()));
  const what = `${(size * 10).toLocaleString("en")} / ${size} ${unit}`;
  return [
    ratio(what, "seconds", large, small, 12),
    ratio(what, "megabytes", large, small, 12),
    {
      what: `${what}: edges a member`,
      figure: `${many.toFixed(2)} / ${few.toFixed(2)}`,
      target: "no growth",
      holds: many <= few,
    },
  ];
}

/** Counts every edge of the stack: `depends_on`, references and providers. */
function edgesForEachMember(config: any): number {
  const { blocks } = buildGraph([{ name: "bench", path: "bench", dependencies: [], config }]);
  return blocks.flatMap((block) => block.needs).length / blocks.filter((block) => block.member).length;
}
