import type { Timeline } from "../support/timeline";
import type { Api } from "./api";

/** Projects, of which every ID exists, and the APIs that Terraform has enabled in them. */
export class Projects {
  readonly services = new Set<string>();

  constructor(api: Api, timeline: Timeline) {
    const enable = (names: string[]) => {
      for (const name of names) {
        this.services.add(name);
        timeline.record(`api enabled ${name}`);
      }
      return { name: "operation", done: true };
    };
    api.on("GET /resourcemanager/v1/projects/(*)", (_, projectId) => ({
      projectId,
      projectNumber: "1",
      lifecycleState: "ACTIVE",
    }));
    api.on("GET /billing/v1/projects/*/billingInfo", () => ({}));
    api.on("GET /serviceusage/v1/projects/*/services", () => ({
      services: [...this.services].map((name) => ({ name: `projects/1/services/${name}`, state: "ENABLED" })),
    }));
    api.on("POST /serviceusage/v1/projects/*/services:batchEnable", (body) => enable(body.serviceIds));
    api.on("POST /serviceusage/v1/projects/*/services/(*):enable", (_, name) => enable([name]));
    api.on("POST /serviceusage/v1/projects/*/services/(*):disable", (_, name) => {
      this.services.delete(name);
      return { name: "operation", done: true };
    });
  }
}
