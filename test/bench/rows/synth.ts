import type { Bench } from "../bench";
import { sideBySide } from "../measure";
import { type Line, ratio } from "../report";
import { assertSameResources } from "../same-resources";

export async function synth(bench: Bench): Promise<Line[]> {
  const apps = [bench.app("eks", [1]), bench.app("bare")];
  const contenders = apps.map((app) => app.run);
  // The first round is not counted: it fills the file cache.
  await sideBySide(1, contenders);
  const [ours, theirs] = await sideBySide(bench.runs(61), contenders);
  const { shared, machinery } = assertSameResources(apps[0].read(), apps[1].read());
  const what = "EKS app / bare bindings";
  return [
    ratio(what, "seconds", ours, theirs, 2),
    ratio(what, "megabytes", ours, theirs, 1.5),
    ratio(what, "cpuSeconds", ours, theirs),
    { what: "Blocks in both + the library's machinery", figure: `${shared} + ${machinery}` },
  ];
}
