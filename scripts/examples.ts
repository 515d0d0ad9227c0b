import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { App } from "cdktf";

export interface Example {
  readonly name: string;
  build(app: App): void;
}

const folder = join(__dirname, "..", "examples");

/** Each TypeScript file directly in examples/. It is loaded on first use. */
export const examples: Example[] = readdirSync(folder)
  .filter((file) => file.endsWith(".ts"))
  .sort()
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  .map((file) => ({ name: file.slice(0, -3), build: (app) => require(join(folder, file)).build(app) }));
