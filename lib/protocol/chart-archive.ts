import { gunzipSync } from "node:zlib";
import { parseTar } from "nanotar";

const MAX_CHART_BYTES = 256 * 2 ** 20;

/** The files of a packaged chart, by their paths from the chart's folder. */
export function filesInArchive(bytes: Uint8Array): Map<string, Uint8Array> {
  const entries = parseTar(new Uint8Array(gunzipSync(bytes, { maxOutputLength: MAX_CHART_BYTES })));
  return new Map(entries.flatMap(({ name, data }) => (data ? [[name.replace(/^[^/]*\//, ""), data]] : [])));
}
