import { join } from "node:path";
import { buildSync } from "esbuild";
import type { RehearsalReport } from "../../../lib/testing";
import { repositoryRoot, startProcess } from "../../sandbox";
import type { Bench } from "../bench";
import type { Line } from "../report";

const LIMIT = 1.2;

export async function rehearse({ dir }: Bench): Promise<Line[]> {
  const node = async (...args: string[]) => {
    const child = startProcess(process.execPath, args, { cwd: dir, env: process.env });
    if ((await child.exited) !== 0) throw new Error(child.output);
    return child.stdout;
  };
  const [outfile, entryPoints] = [join(dir, "example.cjs"), [join(repositoryRoot, "examples/eks-two-stacks.ts")]];
  buildSync({ entryPoints, outfile, bundle: true, packages: "external", platform: "node", tsconfigRaw: {} });
  await node(outfile);

  const start = performance.now();
  const report: RehearsalReport = JSON.parse(await node("node_modules/cdktf-kube-lifecycle/dist/cli/main.js", "rehearse", "--json"));
  const whole = (performance.now() - start) / 1000;
  const terraform = report.phases.reduce((sum, { seconds }) => sum + seconds, 0);
  return [
    {
      what: "A rehearsal of eks-two-stacks, against its Terraform runs",
      figure: `${whole.toFixed(0)} s / ${terraform.toFixed(0)} s = ${(whole / terraform).toFixed(2)}×`,
      target: `≤ ${LIMIT}×`,
      holds: whole <= LIMIT * terraform,
    },
  ];
}
