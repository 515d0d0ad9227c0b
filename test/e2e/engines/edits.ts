import type { Engine } from "../../sandbox";
import { useEngine } from "../../soak/support/engine";
import { walk } from "../../soak/walker/walk";
import { Site, writeChart } from "../edits/site";
import { claim, configMap, deployment, service, statefulSet } from "../teardown/objects";

/** Declares the edits that rest most on an engine's order of creating and destroying, and a short walk. */
export function editsOn(engine: Engine, version: RegExp, seed: number): void {
  useEngine(engine, version);

  test("a rename, a move and a removal in one deploy lose nothing", async () => {
    const site = await Site.start();
    try {
      const app = await site.app();
      const [renamed, moved] = [[claim("files"), deployment("default/web", "files")], service("default/moved")];
      const [db, removed] = [statefulSet("default/db", { data: undefined }), configMap("removed")];
      const chart = writeChart(app, "web", renamed);
      await app.deploy((code) => [
        code.chart("before", chart, { name: "web" }),
        code.manifest("leaves", [moved, db, removed]),
      ]);
      const unchanged = await site.watch(...renamed, moved);
      const kept = await site.watch(db, claim("data-db-0"));

      await app.deploy((code) => [
        code.chart("after", chart, { name: "web" }),
        code.manifest("arrives", [moved], { stage: code.cluster.stages.config }),
      ]);

      await unchanged();
      await site.expectGone(removed);
      expect(await app.project.plan()).toMatchObject({ changes: [], empty: true });
      await app.project.destroy();
      await site.expectGone(...renamed, moved);
      await kept();
    } finally {
      await site.kube.stop();
    }
  });

  test("a short walk loses nothing", async () => {
    const { problem, steps } = await walk(seed, { deploys: 4, faults: 0.7 });
    expect(problem && [...steps, problem].join("\n")).toBeUndefined();
  });
}
