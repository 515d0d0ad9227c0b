import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Slugger from "github-slugger";
import MarkdownIt from "markdown-it";

export const root = join(__dirname, "..", "..");

export interface Page {
  /** Relative to the repository. */
  readonly file: string;
  /** `line` is that of the first line of code, from 1. `saveAs` is the file whose name ends the paragraph before. */
  readonly blocks: { language: string; line: number; code: string; saveAs?: string }[];
  readonly links: { line: number; target: string }[];
  readonly anchors: string[];
}

export function parsePage(file: string, text = readFileSync(join(root, file), "utf8")): Page {
  const page: Page = { file, blocks: [], links: [], anchors: [] };
  const slugger = new Slugger();
  const tokens = new MarkdownIt().parse(text, {});
  let line = 1;
  for (const [index, token] of tokens.entries()) {
    // A table's cells have no position of their own, but its rows do.
    if (token.map) line = token.map[0] + 1;
    if (token.type === "fence") {
      const saveAs = /`([\w-]+\.[\w.]+)`:$/.exec(tokens[index - 2]?.content ?? "")?.[1];
      page.blocks.push({ language: token.info.trim(), line: line + 1, code: token.content, saveAs });
    }
    const children = token.children ?? [];
    if (tokens[index - 1]?.type === "heading_open") {
      page.anchors.push(slugger.slug(children.map((child) => child.content).join("")));
    }
    for (const child of children) {
      if (child.type === "softbreak") line++;
      const target = child.attrGet("href") ?? child.attrGet("src");
      if (target) page.links.push({ line, target });
    }
  }
  return page;
}

export function readManual(): Page[] {
  const pagesIn = (folder: string) =>
    readdirSync(join(root, folder))
      .filter((file) => file.endsWith(".md"))
      .map((file) => parsePage(join(folder, file)));
  return [...pagesIn("."), ...pagesIn("docs")];
}
