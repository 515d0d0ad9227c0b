import { deepStrictEqual } from "node:assert";
import { awsCdkFolder, CDK_VERSION } from "../aws-cdk";
import type { Bench, CompiledApp } from "../bench";
import { type Sample, sideBySide } from "../measure";
import { type Line, ratio } from "../report";
import { assertSameResources } from "../same-resources";

/** The first round is not counted. It fills the file cache, and leaves aws-cdk-lib its assets for the later ones. */
async function compare(runs: number, apps: CompiledApp[]): Promise<Sample[]> {
  const contenders = apps.map((app) => app.run);
  await sideBySide(1, contenders);
  return sideBySide(runs, contenders);
}

export async function bare(bench: Bench): Promise<Line[]> {
  const apps = [bench.app("eks", [1]), bench.app("bare")];
  const [ours, theirs] = await compare(bench.runs(61), apps);
  const { shared, machinery } = assertSameResources(apps[0].read(), apps[1].read());
  const what = "EKS app / bare bindings";
  return [
    ratio(what, "seconds", ours, theirs, 1.25),
    ratio(what, "megabytes", ours, theirs, 1.25),
    ratio(what, "cpuSeconds", ours, theirs),
    { what: "Blocks in both + the library's machinery", figure: `${shared} + ${machinery}` },
  ];
}

export async function cdk(bench: Bench): Promise<Line[]> {
  const dir = awsCdkFolder();
  // By default it also runs CloudFormation's validator, which takes several times as long as its synth.
  const lean = bench.app("cdk", ["lean"], { dir, env: { CDK_VALIDATION: "false" } });
  const eks = bench.app("eks", [1]);
  const [ours, theirs, floor] = await compare(bench.runs(61), [eks, lean, bench.app("bare")]);
  const [again, validating] = await compare(bench.runs(5), [eks, bench.app("cdk", [], { dir })]);
  const types = Object.values<any>(lean.read("bench.template.json").Resources).map(({ Type }) => Type);
  const counts = ["EC2::NatGateway", "EKS::Cluster", "EKS::Nodegroup", "EKS::Addon", "AWSCDK-EKS-HelmChart"].map(
    (name) => types.filter((type) => type.endsWith(`::${name}`)).length,
  );
  deepStrictEqual(counts, [3, 1, 1, 2, 2]);
  return [
    ratio(`EKS app / aws-cdk-lib ${CDK_VERSION}, as it comes`, "seconds", again, validating, 0.65),
    ratio("EKS app / aws-cdk-lib, validator off", "seconds", ours, theirs, 0.65),
    ratio("Bare bindings / aws-cdk-lib, validator off", "seconds", floor, theirs),
  ];
}
