import { type App, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import {
  ClusterConnection,
  type ClusterOptions,
  type ControllerContract,
  HelmChart,
  type ICluster,
  SecretValue,
} from "../../../lib";
import { ClusterBase } from "../../../lib/constructs/cluster";
import { Check } from "../../../lib/model/check";
import { TerraformData } from "../../../lib/terraform/terraform-data";
import {
  type Build,
  charts,
  CloudController,
  KubeCluster,
  Kubelet,
  Project,
  type ProjectOptions,
  Timeline,
  waitFor,
} from "../../sandbox";
import { namespace, service } from "./objects";

export const CLEANUP = "service.kubernetes.io/load-balancer-cleanup";
export const FINALIZES: ControllerContract = {
  finalizes: [
    { apiGroup: "", kind: "Service", finalizers: [CLEANUP] },
    { apiGroup: "", kind: "PersistentVolume", finalizers: ["external-provisioner.volume.kubernetes.io/"] },
  ],
};

/** Stands in for a cloud's cluster. The node exists for as long as Terraform has its `machines` resource. */
export class OwnedCluster extends ClusterBase {
  constructor(scope: Construct, id: string, connection: ClusterConnection, options: ClusterOptions = {}) {
    super(scope, id, options, { platform: "existing", owned: true });
    this.connect(connection);
    this.stages.nodes.add(new TerraformData(this.homeScope, "machines"));
    this.stages.nodes._expect(this.homeScope, Check.nodes());
  }
}

/** A control plane, and a cloud whose controller works only while its pod is ready on a node. */
export class World {
  static async start(): Promise<World> {
    const kube = await KubeCluster.start({ timeline: new Timeline() });
    await kube.api.create(namespace("shop"));
    const kubelet = await Kubelet.start(kube);
    const cloud = await CloudController.start(kube, { runsIn: { namespace: "kube-system", labels: { app: "cloud" } } });
    const world = new World(kube, kubelet, cloud);
    let changing: Promise<unknown> = Promise.resolve();
    const then = (change: () => unknown) => (changing = changing.then(change));
    kube.timeline.on("created terraform_data.*machines*", () =>
      then(() => kubelet.nodes()[0] ?? kubelet.addNode("node-1")),
    );
    kube.timeline.on("destroying terraform_data.*machines*", () => then(() => kubelet.removeNode("node-1")));
    kube.onStop(() => changing);
    return world;
  }

  private constructor(
    readonly kube: KubeCluster,
    readonly kubelet: Kubelet,
    readonly cloud: CloudController,
  ) {}

  get timeline(): Timeline {
    return this.kube.timeline;
  }

  connection(
    token = SecretValue.fromFile(this.kube.writeFile("admin.token", this.kube.adminToken)),
  ): ClusterConnection {
    return ClusterConnection.fromToken({ host: this.kube.host, caCertificate: this.kube.caCertificate, token });
  }

  async project(build: Build, options: ProjectOptions = {}): Promise<Project> {
    const project = await Project.create({ ...options, timeline: this.timeline, build });
    this.kube.onStop(() => project.stop());
    return project;
  }

  /** A stack with a cluster that the library owns, and the cloud's controller. */
  stack(app: App, options: ClusterOptions = {}, contract = FINALIZES) {
    const stack = new TerraformStack(app, "app");
    const cluster = new OwnedCluster(stack, "cluster", this.connection(), options);
    return { stack, cluster, controller: cloudChart(stack, cluster, contract) };
  }

  /** A load balancer that Terraform has never heard of. */
  async addStray(id = "shop/stray"): Promise<void> {
    await this.kube.api.create(service(id));
    await waitFor(`the load balancer of ${id}`, () => this.cloud.loadBalancers.includes(`Service ${id}`));
  }

  /** The names of the Helm releases that the cluster has a record of. */
  async releases(): Promise<string[]> {
    const records = await this.kube.api.list("/api/v1/secrets?labelSelector=owner%3Dhelm");
    return [...new Set<string>(records.map(({ metadata }) => metadata.labels.name))].sort();
  }
}

export function cloudChart(scope: Construct, cluster: ICluster, controller = FINALIZES, values = {}): HelmChart {
  const chart = { cluster, chart: charts.controller, namespace: "kube-system" };
  return new HelmChart(scope, "cloud", { ...chart, controller, values: { crd: { enabled: false }, ...values } });
}
