import { readObjects } from "../../lib/rehearsal/settings";
import { write } from "./support";

const objectsIn = (text: string) => readObjects(write("objects.yaml", text));
const HEAD = "apiVersion: v1\nkind: Pod\nmetadata: { name: web }\n";

test("given objects are read as kubectl reads them", () => {
  const spec = "spec:\n  a: &usual { defaultMode: 0644, optional: yes }\n  b: { <<: *usual, name: b }\n";
  const usual = { defaultMode: 420, optional: true };
  expect(objectsIn(`---\n${HEAD}${spec}---\n`).map((one) => one.spec)).toEqual([
    { a: usual, b: { ...usual, name: "b" } },
  ]);
});

test("an object with a long integer can be sent", () => {
  expect(JSON.stringify(objectsIn(`${HEAD}size: 9007199254740993`))).toMatch(/"size":900719925474099\d/);
});

test("a file that is not YAML is named with its line, and none of its text", () => {
  expect(() => objectsIn(`${HEAD}password: "hunter2\nkind: [`)).toThrow(
    /^(?!.*hunter2).*objects\.yaml is not YAML.*line/s,
  );
});
