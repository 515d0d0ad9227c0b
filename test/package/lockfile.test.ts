import { packages } from "../../package-lock.json";
import manifest from "../../package.json";

test("the lockfile names no host, so it installs from any registry", () => {
  expect(Object.keys(packages).filter((path) => "resolved" in packages[path])).toEqual([]);
});

test.each(["version", "dependencies", "devDependencies", "peerDependencies", "bin"])(
  "the lockfile has the %s of package.json",
  (field) => expect(packages[""][field]).toEqual(manifest[field]),
);
