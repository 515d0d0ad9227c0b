import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROGRAM_FILE, programAsset } from "../../lib/program/location";
import { setUp } from "../chain/support";

function synthesized() {
  const { app, stack } = setUp();
  app.synth();
  return { app, program: join(app.outdir, "stacks/main", programAsset(stack)) };
}

test("a second synth leaves the program in place", () => {
  const { app, program } = synthesized();
  utimesSync(program, 0, 0);
  app.synth();
  expect(statSync(program).mtimeMs).toBe(0);
});

test("another release's program is replaced, even one of the same size", () => {
  const { app, program } = synthesized();
  writeFileSync(program, readFileSync(program).reverse());
  app.synth();
  expect(readFileSync(program).equals(readFileSync(PROGRAM_FILE))).toBe(true);
});
