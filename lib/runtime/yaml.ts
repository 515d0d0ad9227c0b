import { parseDocument } from "yaml";
import { Failure } from "./errors";

/**
 * Reads one document as Kubernetes does: with merge keys, and no complaint at a repeated key.
 * An error gives only the position, because the parser's own message may quote a secret.
 */
export function parseYaml(text: string, source: string): unknown {
  // Go takes a lone carriage return for a line break, and this parser does not.
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), { merge: true, uniqueKeys: false, logLevel: "silent" });
  const error = document.errors.find(({ code }) => code !== "MULTIPLE_DOCS");
  if (error) {
    const at = error.linePos ? ` at line ${error.linePos[0].line}, column ${error.linePos[0].col}` : "";
    const problem = error.code.toLowerCase().replaceAll("_", " ");
    throw new Failure(`${source} is not valid YAML: ${problem}${at}.`, "Correct that line.");
  }
  try {
    return document.toJS({ maxAliasCount: 1000 });
  } catch {
    throw new Failure(
      `${source} has YAML aliases that lead nowhere or expand more than 1,000 times.`,
      "Write the values out in full.",
    );
  }
}
