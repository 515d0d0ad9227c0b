const secrets = new Set<string>();

/** Keeps a secret out of every message, even one that quotes a server or a plugin. Returns it unchanged. */
export function conceal(secret: string): string {
  // Blanking a shorter string would garble ordinary words, and show what it is.
  if (secret.length >= 8) secrets.add(secret);
  return secret;
}

export function redact(text: string): string {
  return [...secrets].reduce((result, secret) => result.replaceAll(secret, "[secret]"), text);
}

let muted: string[] | undefined;

/** For a command whose standard output is its result. Returns the list that its lines go to instead. */
export function muteLog(): string[] {
  return (muted = []);
}

/** One line of progress. Terraform puts the resource's address before it. */
export function log(line: string): void {
  if (muted) muted.push(redact(line));
  else process.stdout.write(`${redact(line)}\n`);
}

/** Someone else's text, as one line of bounded length. */
export function excerpt(text: string, limit: number = 400): string {
  const line = redact(text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > limit ? `${line.slice(0, limit)}…` : line;
}

/** "a, b, c and 4 more" */
export function some(items: readonly string[], limit: number = 5, separator: string = ", "): string {
  const rest = items.length - limit;
  return items.slice(0, limit).join(separator) + (rest > 0 ? ` and ${rest} more` : "");
}
