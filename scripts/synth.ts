// Synthesizes every example into cdktf.out, as one app.
import { App } from "cdktf";
import { examples } from "./examples";

const app = new App();
for (const example of examples) example.build(app);
app.synth();

const stacks = Object.values(app.manifest.stacks);
for (const { constructPath, message } of stacks.flatMap((stack) => stack.annotations)) {
  console.warn(`[${constructPath}] ${message}`);
}
console.log(`Synthesized into ${app.outdir}: ${stacks.map((stack) => stack.name).join(", ")}`);
