/** Takes generated charts through their lives twice, as bare releases and through the library, and compares the objects. */
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformStack } from "cdktf";
import type { Site } from "../../e2e/edits/site";
import { namespace } from "../../e2e/teardown/objects";
import { generateCharts } from "./charts";

const PASSWORD = "a-marked-password";
const KINDS = ["api/v1/configmaps", "apis/apps/v1/deployments"];
const OURS =
  /^(kube-lifecycle\/|helm\.sh\/resource-policy|meta\.helm\.sh\/release-namespace|deployment\.kubernetes\.io\/)/;

interface Step {
  readonly what: string;
  readonly version?: string;
  readonly stuck?: boolean;
  readonly renamed?: boolean;
}

const STEPS: Step[] = [
  { what: "install", version: "v1" },
  { what: "upgrade that times out", version: "v2", stuck: true },
  { what: "retry", version: "v2" },
  { what: "rename", version: "v3", renamed: true },
  { what: "removal" },
];

export async function compareWithHelm(site: Site, seed: number, count: number): Promise<void> {
  const charts = generateCharts(seed, count);
  const [bare, ours] = [await site.app(), await site.app()];
  const [theirPlace, ourPlace] = [`bare-${seed}`, `ours-${seed}`];
  await site.plant(namespace(theirPlace), namespace(ourPlace));
  for (const chart of charts) {
    for (const [app, group] of [
      [bare, "bare"],
      [ours, "ours"],
    ] as const)
      for (const [path, text] of Object.entries(chart.files(group)))
        app.project.writeFile(`${chart.name}/${path}`, text);
  }
  const file = ours.project.writeFile("password", PASSWORD);
  let claims: string[] | undefined;

  for (const { what, version, stuck = false, renamed } of STEPS) {
    const declared = version ? charts : [];
    const timeout = stuck ? 3 : 300;
    await bare.project.synth((app) => {
      const stack = new TerraformStack(app, "app");
      new HelmProvider(stack, "helm", { kubernetes: { configPath: site.kubeconfig } });
      for (const { name } of declared) {
        const values = [JSON.stringify({ version, stuck, password: PASSWORD })];
        // Helm's validation is slow, and refuses none of these.
        const settings = { atomic: true, timeout, disableOpenapiValidation: true };
        new Release(stack, name, { name, namespace: theirPlace, chart: `../../../${name}`, values, ...settings });
      }
    });
    const theirs = await bare.project.tryDeploy();
    const result = await ours.tryDeploy((code) => {
      for (const { name, holdsSecret } of declared) {
        const values = { version, stuck, password: holdsSecret ? code.lib.SecretValue.fromFile(file) : "open" };
        code.chart(renamed ? `new-${name}` : name, `./${name}`, {
          name,
          namespace: ourPlace,
          values,
          timeoutSeconds: timeout,
        });
      }
    });

    const ending = ({ exitCode, text }) => ({
      what,
      exitCode,
      said: exitCode === Number(stuck) ? "" : text.slice(-3000),
    });
    for (const one of [theirs, result]) expect(ending(one)).toEqual({ what, exitCode: Number(stuck), said: "" });
    expect(result.output).not.toContain(PASSWORD);
    expect({ what, objects: await objectsIn(site, ourPlace) }).toEqual({
      what,
      objects: await objectsIn(site, theirPlace),
    });
    const now = await site.kube.api.list(`/api/v1/namespaces/${ourPlace}/persistentvolumeclaims`);
    const standing = now.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.uid));
    expect(standing).toEqual((claims ??= standing));
  }
}

async function objectsIn(site: Site, place: string): Promise<Record<string, unknown>> {
  const lists = KINDS.map((kind) => site.kube.api.list(`/${kind.replace(/\/(?=\w+$)/, `/namespaces/${place}/`)}`));
  const theirs = (marks = {}) => Object.fromEntries(Object.entries(marks).filter(([key]) => !OURS.test(key)));
  return Object.fromEntries(
    (await Promise.all(lists)).flat().map(({ metadata: { name, labels, annotations }, data, spec }) => {
      const rest = JSON.stringify({ data, spec }).replace(`"${PASSWORD}"`, '"open"');
      return [name, { labels: theirs(labels), annotations: theirs(annotations), ...JSON.parse(rest) }];
    }),
  );
}
