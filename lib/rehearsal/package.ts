import { join } from "node:path";

/** A file of this package. This module is as deep in lib/ as its bundle is in dist/. */
export function packageFile(path: string): string {
  return join(__dirname, "..", "..", path);
}
