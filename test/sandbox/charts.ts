import { join } from "node:path";

/** Folders of the stand-in charts. Each labels its pods `app: <release>`; see its values.yaml for the rest. */
export const charts = {
  controller: join(__dirname, "charts/controller"),
  app: join(__dirname, "charts/app"),
  hook: join(__dirname, "charts/hook"),
};
