import { AwsSandbox, type AwsSandboxOptions } from "../../../lib/rehearsal/sandbox/aws/sandbox";
import { Timeline } from "../../../lib/rehearsal/sandbox/support/timeline";
import { waitFor } from "../../../lib/rehearsal/sandbox/support/wait";
import { residentProvider } from "../aws/resident-provider";
import { type Build, Project, type ProjectOptions } from "../terraform/project";
import { argoApplication, argoApplicationSet } from "./argo-cd";
import { StandInCharts } from "./charts";
import { startControllers } from "./controllers";
import type { Knobs, Site } from "./site";

/** An app on the AWS stand-in, where only the controllers that it installs own load balancers and volumes. */
export class ControllersOnEks {
  static async start(
    build: Build,
    options: Partial<Knobs> & AwsSandboxOptions & Pick<ProjectOptions, "engine"> = {},
  ): Promise<ControllersOnEks> {
    const { webhookDelayMs = 0, finalizeMs = 500, timeline = new Timeline(), engine, ...rest } = options;
    const scenario = new ControllersOnEks(timeline, { webhookDelayMs, finalizeMs });
    try {
      const aws = (scenario.aws = await AwsSandbox.start({
        cloudController: false,
        ...rest,
        timeline,
        onCluster: async (cluster) => {
          scenario.site = await startControllers(cluster, scenario.knobs);
          await rest.onCluster?.(cluster);
        },
      }));
      const withStandIns: Build = (app) => (build(app), scenario.charts.use(app));
      scenario.project = await Project.create({ build: withStandIns, timeline, engine, env: aws.env, path: [aws.bin] });
      return scenario;
    } catch (error) {
      await scenario.stop();
      throw error;
    }
  }

  aws!: AwsSandbox;
  project!: Project;
  /** The latest cluster's. */
  site!: Site;
  readonly charts = new StandInCharts();
  private stopProvider?: () => Promise<void>;

  private constructor(
    readonly timeline: Timeline,
    readonly knobs: Knobs,
  ) {}

  /** Not for runs under faults, where the provider must end with Terraform. */
  async useResidentProvider(): Promise<void> {
    const { env, stop } = await residentProvider(this.project);
    Object.assign(this.project.env, env);
    this.stopProvider = stop;
  }

  async stop(): Promise<void> {
    await this.stopProvider?.();
    await this.project?.stop();
    await Promise.all([this.aws?.stop(), this.charts.remove()]);
  }
}

/** Does to a deployed `eks-full` what its users would, behind Terraform's back, and waits until the cloud has it all. */
export async function useFullExample(site: Site): Promise<void> {
  const metadata = (name: string) => ({ name, namespace: "default" });
  const container = { name: "main", image: "sandbox.invalid/database" };
  const objects = [
    argoApplication("cascading"),
    argoApplication("plain", { cascades: false }),
    argoApplicationSet("generated"),
    {
      ...{ apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: metadata("admin") },
      spec: { ingressClassName: "alb", rules: [{ host: "admin.example.com" }] },
    },
    {
      ...{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: metadata("data") },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    },
    {
      ...{ apiVersion: "v1", kind: "Pod", metadata: metadata("database") },
      spec: {
        nodeSelector: { "karpenter.sh/nodepool": "apps" },
        containers: [container],
        volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      },
    },
    {
      ...{ apiVersion: "acme.cert-manager.io/v1", kind: "Challenge", metadata: metadata("pending") },
      spec: { issuerRef: { name: "letsencrypt" } },
    },
  ];
  for (const object of objects) await site.kube.api.create(object);
  const expected = [
    ...["cascading", "plain", "generated"].map((name) => `Service default/${name}`),
    ...["Ingress default/admin", "DNS record admin.example.com", "Volume default/data", "Challenge default/pending"],
  ];
  await waitFor(`the cloud to have ${expected.join(", ")}`, () =>
    expected.every((one) => site.orphans().includes(one)),
  );
}
