import { readDocuments, YamlError } from "../protocol/yaml";
import { Failure } from "./errors";

/** The first document. */
export function parseYaml(text: string, source: string): unknown {
  try {
    return readDocuments(text)[0];
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new Failure(`${source} is not valid YAML: ${error.message}.`, "Correct it.");
  }
}
