/** Terraform's template syntax, on plain strings. */
import { closingBrace } from "./references";

/** Literal text, or the source of one `${…}`. */
export type Part = { readonly literal: string } | { readonly expression: string };

/** Splits a template, as CDKTF resolves a token to, into its parts. */
export function parseTemplate(template: string): Part[] {
  const parts: Part[] = [];
  const opening = /\$\$\{|%%\{|\$\{/g;
  let position = 0;
  for (let match = opening.exec(template); match; match = opening.exec(template)) {
    const end = match[0] === "${" ? closingBrace(template, opening.lastIndex) : -1;
    parts.push({ literal: template.slice(position, match.index) });
    if (end === -1) {
      parts.push({ literal: match[0].slice(-2) });
    } else {
      parts.push({ expression: template.slice(opening.lastIndex, end) });
      opening.lastIndex = end + 1;
    }
    position = opening.lastIndex;
  }
  return [...parts, { literal: template.slice(position) }];
}

/** The parts as a string in Terraform's JSON syntax. */
export function toTemplate(parts: Part[]): string {
  return render(merge(parts), (literal) => literal);
}

/** The parts as an expression in Terraform's native syntax. A lone expression keeps its type. */
export function toExpression(parts: Part[]): string {
  const merged = merge(parts);
  if (merged.length === 1 && "expression" in merged[0]) {
    const { expression } = merged[0];
    return /^[\w.-]+$/.test(expression) ? expression : `(${expression})`;
  }
  return `"${render(merged, escapeQuoted)}"`;
}

/** For arguments such as `depends_on` and `provider`, which may be written with or without `${…}`. */
export function bare(expression: string): string {
  return expression.replace(/^\$\{(.*)\}$/, "$1");
}

function render(parts: Part[], escape: (literal: string) => string): string {
  const rendered = parts.map((part, index) => {
    if ("expression" in part) return `\${${part.expression}}`;
    const text = escape(part.literal).replace(/([$%])\{/g, "$1$1{");
    if (index === parts.length - 1) return text;
    // A dollar sign just before an interpolation would escape it.
    return text.replace(/(?<!\$)\$+$/, (dollars) => `\${"${dollars}"}`);
  });
  return rendered.join("");
}

function merge(parts: Part[]): Part[] {
  const merged: Part[] = [];
  for (const part of parts) {
    const last = merged.at(-1);
    if ("expression" in part) merged.push(part);
    else if (last && "literal" in last) merged[merged.length - 1] = { literal: last.literal + part.literal };
    else if (part.literal) merged.push(part);
  }
  return merged;
}

function escapeQuoted(literal: string): string {
  const short: Record<string, string> = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return literal.replace(/["\\]|[^ -~\xa0-\uffff]/g, (char) => short[char] ?? unicodeEscape(char));
}

export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
