import { packages } from "../../package-lock.json";
import manifest from "../../package.json";
import cdktnTools from "../../scripts/cdktn/package-lock.json";

test("the lockfiles name no host, so they install from any registry", () => {
  for (const locked of [packages, cdktnTools.packages]) {
    expect(Object.keys(locked).filter((path) => "resolved" in locked[path])).toEqual([]);
  }
});

test.each(["version", "dependencies", "devDependencies", "peerDependencies", "bin"])(
  "the lockfile has the %s of package.json",
  (field) => expect(packages[""][field]).toEqual(manifest[field]),
);
