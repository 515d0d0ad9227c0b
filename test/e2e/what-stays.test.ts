import { waitFor } from "../sandbox";
import { type Code, type Deployment, useSite, writeChart } from "./edits/site";
import { claim, configMap, namespace, object, statefulSet } from "./teardown/objects";

const site = useSite();

describe("a revert finds the generated key that belongs to its claim", () => {
  const KEY = `
{{- $old := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  key: {{ if $old }}{{ $old.data.key }}{{ else }}{{ randAlphaNum 32 | b64enc }}{{ end }}`;
  const CASES = [
    ["a chart with a claim was removed", "removed", "removed"],
    ["a chart whose StatefulSet made the claim was removed", "templated", "data-templated-0"],
    ["only the Secret and the claim left their chart", "trimmed", "trimmed"],
  ];
  const snapshot = async (name: string, claimName: string) => ({
    key: (await site().live(object("v1", "Secret", name))).data.key,
    ...(await site().uids(claim(claimName))),
  });
  const before: Record<string, unknown> = {};

  beforeAll(async () => {
    const app = await site().app();
    const db = statefulSet("default/templated", { data: undefined });
    delete db.spec.persistentVolumeClaimRetentionPolicy;
    const edit = (all: boolean) => (code: Code) => {
      const chart = (name: string, ...templates) => code.chart(name, writeChart(app, name, templates), { wait: false });
      chart("trimmed", configMap("trimmed"), ...(all ? [KEY, claim("trimmed")] : []));
      if (!all) return;
      chart("removed", KEY, claim("removed"));
      chart("templated", KEY, db);
    };
    await app.deploy(edit(true));
    await waitFor("the StatefulSet's claim", () => site().live(claim("data-templated-0")));
    for (const [, name, claimName] of CASES) before[name] = await snapshot(name, claimName);

    await app.deploy(edit(false));
    await site().expectGone(db);
    await app.deploy(edit(true));
  });

  test.each(CASES)("after %s", async (_, name, claimName) => {
    expect(await snapshot(name, claimName)).toEqual(before[name]);
  });
});

test("a destroy keeps the declared claims when deleteVolumeClaims is false", async () => {
  const app = await site().app({ drain: { deleteVolumeClaims: false } });
  await app.deploy((code) => {
    code.manifest("listed", [claim("listed"), configMap("listed")], { wait: false });
    code.chart("charted", writeChart(app, "charted", [claim("charted")]), { wait: false });
  });
  const unchanged = await site().watch(claim("listed"), claim("charted"));

  await app.project.destroy();

  await unchanged();
  await site().expectGone(configMap("listed"));
});

describe("the Namespace that a chart created", () => {
  let app: Deployment;
  /** Each is a namespace and a release's name. */
  const STAYING = ["shared/second", "last/last", "last-used/last-used", "theirs/guest"];
  const edit = (ids: string[]) => (code: Code) => {
    const chart = writeChart(app, "small", [configMap("{{ .Release.Name }}")]);
    for (const [space, name] of ids.map((id) => id.split("/"))) code.chart(name, chart, { namespace: space });
  };

  beforeAll(async () => {
    app = await site().app();
    await site().plant(namespace("theirs"));
    await app.deploy(edit([...STAYING, "shared/first", "empty/empty", "used/used"]));
    await site().plant(configMap("used/foreign"), configMap("last-used/foreign"));
  });

  test("goes when the chart leaves, unless it holds something foreign or another chart uses it", async () => {
    const unchanged = await site().watch(configMap("used/foreign"), namespace("used"), configMap("shared/second"));

    await app.deploy(edit(STAYING));

    await unchanged();
    await site().expectGone(namespace("empty"), configMap("used/used"), configMap("shared/first"));
    expect(await site().live(namespace("shared"))).toBeDefined();
  });

  test("goes in a destroy, unless it holds something foreign, while one that was there before stays", async () => {
    const unchanged = await site().watch(configMap("last-used/foreign"), namespace("last-used"), namespace("theirs"));

    await app.project.destroy();

    await unchanged();
    await site().expectGone(namespace("last"), namespace("shared"));
  });
});
