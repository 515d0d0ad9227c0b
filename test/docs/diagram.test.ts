import { join } from "node:path";
import { Testing } from "cdktf";
import { build } from "../../examples/eks-two-stacks";
import { run } from "../../lib/cli/run";
import { newFolder } from "../inspect/support";
import { parsePage, root } from "./pages";

test("the README's diagram is what the command draws for the two-stack EKS example", () => {
  const outdir = newFolder();
  const app = Testing.app({ outdir, stackTraces: false, context: { cdktfJsonPath: join(root, "cdktf.json") } });
  build(app);
  app.synth();
  const { stdout, stderr } = run(["order", "--format", "mermaid", "--compact", "--dir", outdir], root);
  const diagrams = parsePage("README.md").blocks.filter(({ language }) => language === "mermaid");
  expect(stderr).toBe("");
  expect(diagrams.map(({ code }) => code)).toEqual([stdout]);
});
