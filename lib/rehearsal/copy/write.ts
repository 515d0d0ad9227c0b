/** Writes the copy: for each stack its Terraform and its assets, and nothing else of the user's folder. */
import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { download } from "./charts";
import { type Draft, MADE_UP, type Needs } from "./draft";
import { type Addresses, withAddresses } from "./providers";

/** A link that leads out of the folder could lead to any file. */
function copy(from: string, to: string, needs: Needs): void {
  const inside = realpathSync(from) + sep;
  const filter = (path: string): boolean => {
    if (path === from || (existsSync(path) && realpathSync(path).startsWith(inside))) return true;
    needs.notes.add(`Left out the link ${path}, which leads out of its folder.`);
    return false;
  };
  cpSync(from, to, { recursive: true, dereference: true, filter });
}

export const stackFolder = (root: string, name: string): string => join(root, "stacks", encodeURIComponent(name));

export async function writeShared(root: string, needs: Needs, say: (line: string) => void): Promise<void> {
  const shared = join(root, "files");
  for (const folder of [shared, join(root, "state")]) mkdirSync(folder);
  writeFileSync(join(shared, "made-up"), MADE_UP);
  for (const [name, source] of needs.files) copy(source, join(shared, name), needs);
  const downloads = [...needs.downloads].map(async ([name, source]) => {
    const folder = join(shared, name);
    mkdirSync(folder);
    say(`Downloading the chart ${[source.chart, source.version].filter(Boolean).join(" ")}`);
    await download(source, folder, join(root, `.home-${name}`));
    renameSync(join(folder, readdirSync(folder)[0]), join(folder, "chart.tgz"));
  });
  await Promise.all(downloads);
}

/** `rename` swaps the IDs of the user's accounts and networks for the sandbox's. */
export function writeStack(root: string, draft: Draft, addresses: Addresses, rename: (text: string) => string): void {
  const folder = stackFolder(root, draft.stack.name);
  const [from, to] = [draft.stack.directory!, folder].map((parent) => join(parent, "assets"));
  rmSync(to, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  if (existsSync(from)) copy(from, to, draft.needs);
  const files = { "cdk.tf.json": withAddresses(draft.config, addresses), "terraform.tfvars.json": draft.values };
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, name), rename(JSON.stringify(content, undefined, 2)));
}
