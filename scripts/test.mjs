// `node scripts/test.mjs <unit|e2e|long|soak>... [jest options]` installs what those suites need and runs them.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureNodeModules, ensureToolchain, INSTALL_HINT, isCi, root, run } from "./setup.mjs";

// Scenarios often wait for Terraform, so more of them run at once than there may be cores.
const WORKERS = `--maxWorkers=${process.env.SANDBOX_WORKERS ?? 5}`;
const inE2e = (names) => names.map((name) => `test/e2e/${name}.test.ts`);
// As many of the scenarios that guard data and order as `npm test` can run in 20 minutes on two cores.
const CORE = inE2e([
  "chain-changes",
  "destroy-gate",
  "drain-program",
  "eks-identity",
  "eks-two-stacks",
  "existing-delays",
  "failed-deploys",
  "generic-operator",
  "gke-controls",
  "gke-lifecycle",
  "hand-over",
  "machines",
  "moves",
  "operators",
  "ownership",
  "replacement",
  "sandbox",
  "what-stays",
]);
const filesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((file) => file.endsWith(".test.ts"))
    .map((file) => `${folder}/${file}`);
const SCENARIOS = {
  e2e: CORE,
  long: filesIn("test/e2e").filter((file) => !CORE.includes(file)),
  soak: filesIn("test/soak"),
};
// By itself jest leaves one core free, which on two cores means no workers at all.
const UNIT = [
  "--maxWorkers=100%",
  "--testPathIgnorePatterns",
  ...["e2e", "soak", "bench"].map((folder) => `<rootDir>/test/${folder}/`),
];

const args = process.argv.slice(2);
const firstOption = args.findIndex((argument) => argument !== "unit" && !Object.hasOwn(SCENARIOS, argument));
const suites = firstOption < 0 ? args : args.slice(0, firstOption);
const options = args.slice(suites.length);
const total = { passed: 0, failed: 0, skipped: 0 };

/** Many of the long scenarios install the package, and each would build it. */
function packInto(folder) {
  run("npm", ["pack", "--silent", "--pack-destination", folder]);
  const [tarball] = readdirSync(folder);
  return tarball ? { SANDBOX_TARBALL: join(folder, tarball) } : {};
}

function jest(suite) {
  const folder = mkdtempSync(join(tmpdir(), "jest-report-"));
  const file = join(folder, "report.json");
  const program = join(root, "node_modules/jest/bin/jest.js");
  const report = ["--json", `--outputFile=${file}`, "--passWithNoTests"];
  const selection = suite === "unit" ? UNIT : [WORKERS, "--runTestsByPath", ...SCENARIOS[suite]];
  const env = suite === "long" ? packInto(folder) : {};
  const status = run(process.execPath, [program, ...options, ...report, ...selection], env);
  const result = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  rmSync(folder, { recursive: true });
  total.passed += result.numPassedTests ?? 0;
  total.skipped += (result.numPendingTests ?? 0) + (result.numTodoTests ?? 0);
  // A file that does not load, or a failed hook, has no failed test to count.
  total.failed += (result.numFailedTests ?? 0) + (result.numRuntimeErrorTestSuites ?? 0) || (status === 0 ? 0 : 1);
}

function skip(suite) {
  const files = SCENARIOS[suite];
  console.error(`\n${isCi ? "Could not run" : "Skipped"} these suites, which need the sandbox toolchain:`);
  for (const file of files) console.error(`  ${file}`);
  console.error(`${INSTALL_HINT}\n`);
  total[isCi ? "failed" : "skipped"] += files.length;
}

ensureNodeModules();
for (const suite of suites) {
  if (suite === "unit" || (await ensureToolchain())) jest(suite);
  else skip(suite);
}
console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
process.exitCode = total.failed > 0 ? 1 : 0;
