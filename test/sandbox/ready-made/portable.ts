import { type App, TerraformStack } from "cdktf";
import { addShop, clusters } from "../../../examples/portable";
import type { Project } from "../terraform/project";
import type { StandInCharts } from "./charts";

/** One stack of examples/portable.ts. */
export function portable(platform: string, charts?: StandInCharts) {
  return (app: App) => {
    addShop(clusters[platform](new TerraformStack(app, `${platform}-portable`)));
    charts?.use(app);
  };
}

/** One deploy, an empty plan and one destroy. The order is the same on every platform. */
export async function expectPortableLife(project: Project): Promise<void> {
  const { timeline } = project;
  await project.deploy();
  timeline.assertBefore(
    "webhook up cert-manager-webhook",
    "ready ClusterIssuer letsencrypt",
    "creating helm_release.shop_*",
  );
  timeline.assertBefore("provisioned Service traefik/traefik", "creating helm_release.shop_*");
  expect((await project.plan()).changes).toEqual([]);

  await project.destroy();
  timeline.assertBefore(
    "destroyed helm_release.shop_*",
    "finalized Service traefik/traefik",
    "destroyed helm_release.traefik_*",
  );
}
