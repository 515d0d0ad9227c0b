import { readdirSync } from "node:fs";
import { join } from "node:path";
import { toMatchFile } from "jest-file-snapshot";
import { emitDeclarations, entryPoints, root } from "../../scripts/api/declarations";
import { readApi } from "../../scripts/api/model";
import { renderReference, renderReport } from "../../scripts/api/render";
import { shapeProblems } from "../../scripts/api/rules";

expect.extend({ toMatchFile });

const api = readApi(emitDeclarations(), entryPoints());

test("the public API matches its snapshot", () => {
  expect(renderReport(api)).toMatchFile(join(__dirname, "api.txt"));
});

test("the reference under docs/ matches its snapshot", () => {
  const pages = renderReference(api);
  for (const [name, text] of pages) expect(text).toMatchFile(join(root, "docs", name));
  const present = readdirSync(join(root, "docs")).filter((name) => /^api[-.]/.test(name) && !pages.has(name));
  expect(present).toEqual([]);
});

test("the public API has the shape that jsii accepts, and exports each type that it uses", () => {
  expect(shapeProblems(api)).toEqual([]);
});

test("each rule of that shape catches its fault", () => {
  const file = join(root, "control.d.ts");
  const source = `
    interface Hidden { readonly a: string; }
    interface Base { inherited: string; }
    export interface Props extends Base {
      /** @default none */
      readonly fine?: Record<string, string[]>;
      readonly optional?: string;
      readonly union: string | number;
      readonly inline: { a: string };
      readonly hidden: Hidden;
    }
    export declare class Box<T> { _leak(): void; twice(): void; twice(a: string): void; }
    export interface IThing extends Props {}
    export declare function free(): void;
    export {};`;
  expect(shapeProblems(readApi(new Map([[file, source]]), [{ specifier: "control", file }]))).toEqual([
    "Box has no constructor, but is exported as a value",
    "Box is generic",
    "Box has an overload or a setter",
    "Box._leak is not marked internal",
    "IThing extends a struct",
    "Props.optional is optional and has no @default",
    "Props.union has the type string | number",
    "Props.inline has the type { a: string; }",
    "Props.hidden uses Hidden, which is not exported",
    "Props.inherited is not readonly",
    "free is a function",
  ]);
});
