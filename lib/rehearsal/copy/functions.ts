/** Keeps Terraform's functions away from the user's files. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FILE_FUNCTIONS, PURE_FUNCTIONS } from "./allowed";
import { type Draft, SHARED } from "./draft";
import { type Call, callsIn, literally, mapStrings } from "./expressions";

/** A path below the stack's own assets: none of its parts is `..`. It is also a regular expression for Terraform. */
const ASSET = String.raw`^(?:[.]/)?assets(?:/[.]?[^./][^/]*)+/?$`;
const SUPPLY = "Ship it as a TerraformAsset, or name a file that may be read in its place under `files`.";

const OR_SKIP = "Have it read only a TerraformAsset, by a plain path, or skip it.";

export const isAsset = (path: string): boolean => new RegExp(ASSET).test(path);

/** After this, a function reads an asset, a file that the user has offered, or made-up text. */
export function confineFunctions(draft: Draft): void {
  const files = Object.entries(draft.needs.settings.files ?? {});
  const offered = Object.fromEntries(files.map(([path, source]) => [path, draft.needs.share(source)]));
  const confine = (value: unknown, subject: Parameters<Draft["refuse"]>[0]) =>
    mapStrings(value, (template) => {
      const insertions = callsIn(template).flatMap((call) => {
        const outcome = judge(draft, template, call, offered);
        if (typeof outcome !== "string") return outcome;
        draft.refuse(subject, outcome, FILE_FUNCTIONS.has(call.name) ? SUPPLY : OR_SKIP);
        return [];
      });
      return insertions
        .sort((a, b) => b[0] - a[0])
        .reduce((text, [at, insertion]) => text.slice(0, at) + insertion + text.slice(at), template);
    });

  const { config, stack } = draft;
  for (const section of Object.keys(config).filter((name) => !["//", "variable"].includes(name))) {
    if (section !== "resource" && section !== "data") config[section] = confine(config[section], section);
    else {
      for (const [type, named] of Object.entries<any>(config[section])) {
        for (const name of Object.keys(named)) {
          const address = `${section === "data" ? "data." : ""}${type}.${name}`;
          named[name] = confine(named[name], stack.blocks.get(address) ?? address);
        }
      }
    }
  }
  for (const [name, variable] of Object.entries<any>(config.variable ?? {})) {
    variable.validation &&= confine(variable.validation, `var.${name}`);
  }
  config.locals = { ...config.locals, rehearsal_files: literally(offered) };
}

/** The text to insert around a call's arguments, or why it cannot be allowed. */
function judge(
  draft: Draft,
  template: string,
  call: Call,
  offered: Record<string, string>,
): [number, string][] | string {
  const { name, open, close } = call;
  if (PURE_FUNCTIONS.has(name)) return [];
  const [first, rest] =
    /^\s*"((?:\$\{path\.(?:module|root)\})?[^"$%\\]*)"\s*(,[^]*)?$/.exec(template.slice(open + 1, close))?.slice(1) ??
    [];
  const path = first?.replace(/^\$\{path\.\w+\}/, ".");

  if (FILE_FUNCTIONS.has(name)) {
    if (path !== undefined && !isAsset(path) && !Object.hasOwn(offered, path)) return `It reads the file "${path}".`;
    const elsewhere = `lookup(local.rehearsal_files, rehearsed, "${SHARED}/made-up")`;
    return [
      [open + 1, "[for rehearsed in ["],
      [close, `] : can(regex("${ASSET}", rehearsed)) ? rehearsed : ${elsewhere}][0]`],
    ];
  }
  if (name === "templatefile" && path !== undefined && isAsset(path)) {
    // A template may call functions of its own.
    const file = join(draft.stack.directory!, path);
    const inner = existsSync(file) && callsIn(readFileSync(file, "utf8")).find((one) => !PURE_FUNCTIONS.has(one.name));
    return inner ? `Its template "${path}" calls ${inner.name}().` : [];
  }
  if (name === "fileset" && path !== undefined && isAsset(path) && /^,\s*"(?:(?!\.\.)[^"$%\\{])*"\s*$/.test(rest))
    return [];
  return `It calls ${name}(), which a rehearsal cannot confine here.`;
}
