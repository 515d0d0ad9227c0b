import fc from "fast-check";
import { marked, readDocs, writeDocs } from "../../lib/runtime/releases/documents";
import { configMap } from "../soak/differential/charts";
import { compareWithHelm } from "../soak/differential/compare";
import { useSite, writeChart } from "./edits/site";

const site = useSite();

test("generated charts give the same objects as bare releases", () => compareWithHelm(site(), 1, 4));

test("to Helm's own parser, marking a generated document adds the marks and changes nothing else", async () => {
  const app = await site().app();
  const before = fc.sample(configMap, { seed: 26, numRuns: 3000 }).map((text) => `${text}\n`);
  const after = before.map((text) => writeDocs(readDocs(text).map((doc) => marked(doc, { note: "x" }, { ours: "y" }))));
  const print = `objects: {{ $all := list }}{{ range .Files.Get "texts.json" | fromJsonArray }}{{ $all = append $all (fromYaml .) }}{{ end }}{{ toJson $all }}`;
  const read = async (texts: string[]) => {
    const chart = writeChart(app, "reader", [print], { "texts.json": JSON.stringify(texts) });
    const { stdout } = await app.project.run("helm", ["template", chart]);
    return JSON.parse(/^objects: (.*)/m.exec(stdout)![1]);
  };

  const expected = (await read(before)).map((one) => {
    const { metadata, ...rest } = one.items?.[0] ?? one;
    const [labels, annotations] = [
      { ...metadata.labels, ours: "y" },
      { ...metadata.annotations, note: "x" },
    ];
    return { ...rest, metadata: { ...metadata, labels, annotations } };
  });

  expect(expected).toHaveLength(3000);
  (await read(after)).forEach((one, at) => expect([before[at], one]).toEqual([before[at], expected[at]]));
});
