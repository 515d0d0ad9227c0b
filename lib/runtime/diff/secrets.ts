/** Keeps secrets out of a diff. A rendering with other secrets shows where the new ones go, and this covers all the rest. */
import { Secrecy } from "../../protocol/diff";
import { isMap, stringsIn } from "../../protocol/json";
import { labelOf } from "../kube/helm";
import { History } from "../releases/history";

/** A Secret also holds user names and ports, which would hide much else. Charts draw no shorter passwords. */
const MIN_STORED = 10;
/** Whatever is shorter counts only as a whole value. */
const MIN_PART = 4;
/** The lines of a key or a certificate are longer, and those of a manifest mostly shorter. */
const MIN_LINE = 32;

export class Secrets {
  /** What the code has now. */
  private readonly declared = new Forms();
  /** What Secrets hold. */
  private readonly stored = new Forms();
  /** What releases were deployed with. */
  private readonly former = new Forms();
  private readonly open: Set<string>;

  constructor(private readonly secrecy: Secrecy) {
    this.open = new Set(secrecy.open);
    for (const text of secrecy.secret) this.declared.add(text);
  }

  addValuesOf(history: History): void {
    const keys = this.secrecy.hiddenKeys[labelOf(history)];
    // A revision that failed, or that Terraform has lost, may have been given secrets of which the state knows nothing.
    const isInState = keys && history.revisions.length === 1;
    // A manifest hides `largeObjects` for their size alone.
    const hidden = keys === null ? [[]] : (keys ?? []).filter((key) => key !== "largeObjects").map((key) => [key]);
    for (const { stamp, stored } of history.revisions) {
      const paths = stamp?.tokens?.filter(([key]) => !isInState || key === undefined || keys.includes(key)) ?? hidden;
      for (const path of paths) {
        const value = path.reduce<unknown>((parent, key) => (parent as Record<string, unknown>)?.[key], stored.config);
        for (const text of stringsIn(value)) if (!this.open.has(text)) this.former.add(text);
      }
    }
  }

  /** A chart may copy what a Secret holds to another object. A list of objects counts too. */
  addObject(object: unknown): void {
    if (!isMap(object) || !/^Secret(List)?$/.test(String(object.kind))) return;
    for (const { data, stringData } of (object.items ?? [object]) as Record<string, unknown>[]) {
      const decoded = stringsIn(data).map((text) => Buffer.from(text, "base64").toString());
      for (const text of [...decoded, ...stringsIn(stringData)]) if (text.length >= MIN_STORED) this.stored.add(text);
    }
  }

  /** Whether any part of a value is, or holds, a secret. */
  isIn(value: unknown): boolean {
    return stringsIn(value).some((text) => this.declared.isIn(text) || this.stored.isIn(text));
  }

  /** The same for a value that an earlier deploy has written, which may also be a field of a manifest that came as text. */
  wasIn(value: unknown): boolean {
    const isFormer = (text: string): boolean =>
      this.former.isIn(text) || (!this.open.has(text) && this.former.hasPart(text));
    return this.isIn(value) || stringsIn(value).some(isFormer);
  }

  /** For names and messages. */
  masked(text: string): string {
    return this.declared.foundIn(text).reduce((result, form) => result.replaceAll(form, "[secret]"), text);
  }
}

/** Texts, in each form that templates commonly give them. */
class Forms {
  private readonly texts = new Set<string>();
  private readonly documents: string[] = [];
  /** By their first characters, so that a search does not grow with their number. */
  private readonly byStart = new Map<string, Set<string>>();

  add(text: string): void {
    if (!text || this.texts.has(text)) return;
    this.texts.add(text);
    if (text.includes("\n") || text.startsWith("{")) this.documents.push(text);
    for (const form of text.length < MIN_PART ? [] : formsOf(text).filter(({ length }) => length >= MIN_PART)) {
      const start = form.slice(0, MIN_PART);
      this.byStart.set(start, (this.byStart.get(start) ?? new Set<string>()).add(form));
    }
  }

  isIn(text: string): boolean {
    return this.texts.has(text) || this.foundIn(text).length > 0;
  }

  hasPart(text: string): boolean {
    return text.length >= MIN_PART && this.documents.some((document) => document.includes(text));
  }

  /** The longest first. */
  foundIn(text: string): string[] {
    const found: string[] = [];
    for (let at = 0; this.byStart.size > 0 && at <= text.length - MIN_PART; at++)
      for (const form of this.byStart.get(text.slice(at, at + MIN_PART)) ?? [])
        if (text.startsWith(form, at)) found.push(form);
    return found.sort((a, b) => b.length - a.length);
  }
}

function formsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  const hex = (char: string): string => char.charCodeAt(0).toString(16);
  const [url, json] = [encodeURIComponent(bytes.toString()), JSON.stringify(text).slice(1, -1)];
  const urlInGo = url.replace(/[!'()*]/g, (char) => `%${hex(char).toUpperCase()}`);
  return [
    text,
    text.trim(),
    url,
    urlInGo,
    urlInGo.replaceAll("%20", "+"),
    json,
    json.replace(/[<>&]/g, (char) => `\\u00${hex(char)}`),
    // It may have been indented.
    ...text
      .split("\n")
      .map((line) => line.trim())
      .filter(({ length }) => length >= MIN_LINE),
    bytes.toString("base64"),
    // Inside longer base64, what it looks like depends on where it starts.
    ...[0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString("base64")),
  ];
}
