import { readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parsePage } from "../docs/pages";
import { pack, shell } from "../package/consumer";
import { Project, tempDir } from "../sandbox";
import { AwsSandbox } from "../sandbox/aws";

const source = tempDir("source");
let aws: AwsSandbox;
let project: Project;
let tarball: string;

beforeAll(async () => {
  tarball = process.env.SANDBOX_TARBALL ?? (await pack(source.path));
  aws = await AwsSandbox.start();
  const XDG_CACHE_HOME = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
  const env = { ...aws.env, XDG_CACHE_HOME, TSX_TSCONFIG_PATH: undefined };
  project = await Project.create({ env, path: [aws.bin] });
  for (const name of ["node_modules", "examples", "cdktf.json"]) rmSync(join(project.dir, name));
});
afterAll(() => Promise.all([project?.stop(), aws?.stop(), source.remove()]));

async function run(command: string): Promise<string> {
  // Only the contributor's environment knows npm's cache and registry.
  if (command.startsWith("npm ")) return shell(project.dir, "sh", "-c", command.replace(/\/path\/to\/\S+/, tarball));
  // Nobody is there to approve, and no registry to lock the providers against.
  const unattended = command.replace(/cdktf (deploy|destroy)/, "$& --auto-approve --skip-provider-lock");
  return (await project.run("sh", ["-c", unattended])).output;
}

function applyDiff(file: string, diff: string) {
  const side = (sign: string) => diff.match(new RegExp(`(?<=^\\${sign}).*`, "gm"))!.join("\n");
  const text = readFileSync(join(project.dir, file), "utf8");
  expect(text).toContain(side("-"));
  project.writeFile(file, text.replace(side("-"), side("+")));
}

/** An ellipsis stands for anything. */
function patternOf(shown: string): RegExp {
  const parts = shown.split("…").map((part) => part.trim().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  return new RegExp(parts.join("[^]*"));
}

test(
  "every command of the tutorial works, and prints what the tutorial shows",
  async () => {
    let output = "";
    for (const { language, code, saveAs } of parsePage("docs/tutorial.md").blocks) {
      if (language === "sh") {
        output = "";
        for (const command of code.trim().split("\n")) output += await run(command);
      } else if (language === "text") expect(output).toMatch(patternOf(code));
      else if (language === "diff") applyDiff(saveAs, code);
      else project.writeFile(saveAs, code);
    }

    expect(output).toMatch(/Apply complete![^]*Destroy complete!/);
    expect(aws.leftovers()).toEqual([]);
    expect(readFileSync(join(project.dir, "rehearsal.html"), "utf8")).toContain("PASSED");
  },
  60 * 60_000,
);
