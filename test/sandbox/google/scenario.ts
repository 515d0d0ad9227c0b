import { KubeCluster } from "../../../lib/rehearsal/sandbox/kube/cluster";
import { ExecPlugin } from "../../../lib/rehearsal/sandbox/kube/exec-plugin";
import { Timeline } from "../../../lib/rehearsal/sandbox/support/timeline";
import { type Build, Project } from "../terraform/project";
import { GoogleCloud } from "./";
import type { Machines } from "../../../lib/rehearsal/sandbox/google/machines";

/** Google Cloud, a control plane behind one cluster's name, and `gke-gcloud-auth-plugin`. */
export class GkeSandbox {
  static async start(clusterName: string, timeline = new Timeline(), http = false): Promise<GkeSandbox> {
    const kube = await KubeCluster.start({ timeline, open: false, http });
    const google = await GoogleCloud.start({ timeline });
    kube.onStop(() => google.stop());
    const plugin = await ExecPlugin.start({ token: () => kube.adminToken });
    kube.onStop(plugin.stop);
    return new GkeSandbox(timeline, google, kube, await google.attach(clusterName, kube), plugin);
  }

  private constructor(
    readonly timeline: Timeline,
    readonly google: GoogleCloud,
    readonly kube: KubeCluster,
    readonly machines: Machines,
    readonly plugin: ExecPlugin,
  ) {}

  /** It stops with the sandbox. */
  async project(build: Build): Promise<Project> {
    const project = await Project.create({
      build,
      timeline: this.timeline,
      env: this.google.env,
      path: [this.plugin.bin],
    });
    this.kube.onStop(() => project.stop());
    return project;
  }

  stop(): Promise<void> {
    return this.kube.stop();
  }
}
