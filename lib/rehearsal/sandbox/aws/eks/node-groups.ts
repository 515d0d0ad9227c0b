import type { KubeObject } from "../../kube/api";
import { EFFECTS, platformLabels, type Taint } from "../../nodes/machine";
import { allows, findRole, trustsService } from "../iam";
import type { Access } from "./access";
import { found, inUse, invalid, Issue, now } from "./common";
import { minorOf } from "./control-plane";
import type { ClusterCore } from "./core";
import type { Machines } from "./machines";

const GROUP_LABEL = "eks.amazonaws.com/nodegroup";

const NEEDED: Record<string, string> = {
  AmazonEKSWorkerNodePolicy: "eks:DescribeCluster",
  AmazonEC2ContainerRegistryPullOnly: "ecr:BatchGetImage",
};

/** Managed node groups. Their nodes are named `<group>-<number>`. */
export class NodeGroups {
  private readonly nodes = new WeakMap<object, string[]>();
  /** The roles for which EKS itself made the access entry. */
  private readonly admitted = new Set<string>();
  private launched = 0;

  constructor(private readonly cluster: ClusterCore & { access: Access; machines: Machines }) {}

  create(request: any): any {
    const { cluster } = this;
    const { nodegroupName: name, nodeRole, launchTemplate, version = cluster.description.version } = request;
    if (cluster.nodeGroups.has(name))
      throw inUse(`NodeGroup already exists with name ${name} and cluster name ${cluster.name}`);
    const role = findRole(cluster.account.state, nodeRole);
    if (!trustsService(role, "ec2.amazonaws.com"))
      throw invalid(`The node role ${nodeRole} does not trust ec2.amazonaws.com.`);
    const missing = Object.keys(NEEDED).filter((policy) => !allows(role, NEEDED[policy]));
    if (missing.length > 0)
      throw invalid(`The provided role doesn't have the Amazon EKS Managed Policies associated with it: ${missing}`);
    if (launchTemplate && request.diskSize) throw invalid("Disk size must be specified within the launch template.");
    if (request.amiType?.startsWith("AL2_") && minorOf(version) >= 33) {
      throw invalid(`AMI Type ${request.amiType} is only supported for kubernetes versions 1.32 or earlier`);
    }
    const group = {
      amiType: "AL2023_x86_64_STANDARD",
      capacityType: "ON_DEMAND",
      updateConfig: { maxUnavailable: 1 },
      ...(!launchTemplate && { diskSize: 20, instanceTypes: ["t3.medium"] }),

      labels: {},
      taints: [],
      tags: {},
      ...request,
      clusterName: cluster.name,
      status: "CREATING",
      createdAt: now(),
      ...this.image({ ...request, version }),
      scalingConfig: checkSizes({ minSize: 1, maxSize: 2, desiredSize: 2, ...request.scalingConfig }),
      nodegroupArn: cluster.arnOf("nodegroup", name),
      resources: { autoScalingGroups: [{ name: `eks-${cluster.name}-${name}` }] },
      health: { issues: [] },
    };
    cluster.nodeGroups.set(name, group);
    this.nodes.set(group, []);
    if (!cluster.access.entries.has(nodeRole)) {
      cluster.access.admit({ principalArn: nodeRole, type: "EC2_LINUX" }, 0);
      this.admitted.add(nodeRole);
    }
    cluster.record(`eks nodegroup creating ${name}`, group);
    const create = async () => {
      await this.launch(group, group.scalingConfig.desiredSize);
      group.status = "ACTIVE";
      cluster.record(`eks nodegroup active ${name}`, group);
    };
    void cluster.work.start(group, create, ({ code, message }) => {
      Object.assign(group, {
        status: "CREATE_FAILED",
        health: { issues: [{ code, message, resourceIds: this.nodes.get(group) }] },
      });
      cluster.record(`eks nodegroup failed ${name}`, message);
    });
    return group;
  }

  async describe(name: string): Promise<any> {
    await this.cluster.work.settled(this.get(name));
    return this.get(name);
  }

  updateConfig(name: string, { labels, taints, scalingConfig, updateConfig, nodeRepairConfig }: any): object {
    const group = this.get(name);
    group.scalingConfig = checkSizes({ ...group.scalingConfig, ...scalingConfig });
    const before = this.marks(group);
    group.labels = { ...group.labels, ...labels?.addOrUpdateLabels };
    for (const key of labels?.removeLabels ?? []) delete group.labels[key];
    const { addOrUpdateTaints = [], removeTaints = [] } = taints ?? {};
    const replaced = (taint: any) =>
      [...addOrUpdateTaints, ...removeTaints].some((t) => t.key === taint.key && t.effect === taint.effect);
    group.taints = [...group.taints.filter((taint: any) => !replaced(taint)), ...addOrUpdateTaints];
    Object.assign(group, updateConfig && { updateConfig }, nodeRepairConfig && { nodeRepairConfig });

    return this.cluster.work.update(group, "ConfigUpdate", async () => {
      const nodes = this.nodes.get(group)!;
      await this.terminate(group, nodes.slice(group.scalingConfig.desiredSize));
      const after = this.marks(group);
      const cleared = Object.fromEntries(Object.keys(before.labels).map((key) => [key, null]));
      for (const node of this.nodes.get(group)!) {
        const patch = { metadata: { labels: { ...cleared, ...after.labels } }, spec: { taints: after.taints } };
        await this.cluster.kube.api.patch(`/api/v1/nodes/${node}`, patch);
      }
      await this.launch(group, group.scalingConfig.desiredSize - this.nodes.get(group)!.length);
      this.cluster.record(`eks nodegroup updated ${name}`, group);
    });
  }

  /** Replaces the nodes, the new ones first and in the same zones. */
  updateVersion(name: string, request: any): object {
    const group = this.get(name);
    const image = this.image({
      launchTemplate: group.launchTemplate,
      version: this.cluster.description.version,
      ...request,
    });
    const releaseDate = ({ releaseVersion }: any) => releaseVersion.split("-").at(-1);
    if (minorOf(image.version) < minorOf(group.version) || releaseDate(image) < releaseDate(group)) {
      throw invalid("You cannot roll back a node group to an earlier Kubernetes version or AMI version.");
    }
    if (image.launchTemplate?.id !== group.launchTemplate?.id)
      throw invalid("A node group cannot change its launch template.");
    return this.cluster.work.update(group, "VersionUpdate", async () => {
      const old = [...this.nodes.get(group)!];
      Object.assign(group, image);
      await this.launch(
        group,
        old.length,
        old.map((node) => this.cluster.machines.subnetOf(node)),
      );
      await this.terminate(group, old);
      this.cluster.record(`eks nodegroup updated ${name}`, group);
    });
  }

  /** Through its Auto Scaling group, as the cluster autoscaler does. Its status does not change. */
  grow(name: string, desiredSize: number): Promise<void> {
    const group = this.get(name);
    group.scalingConfig = checkSizes({ ...group.scalingConfig, desiredSize });
    this.cluster.record(`eks nodegroup growing ${name} to ${desiredSize}`);
    const launch = () => this.launch(group, desiredSize - this.nodes.get(group)!.length);
    return this.cluster.work.start(group, launch, () => {});
  }

  /** Auto Scaling terminates that very node, and lowers the size with it. */
  shed(group: any, node: string): void {
    group.scalingConfig = checkSizes({ ...group.scalingConfig, desiredSize: group.scalingConfig.desiredSize - 1 });
    void this.cluster.work.start(group, this.terminate.bind(this, group, [node], 0), () => {});
  }

  /** EKS terminates all nodes at once. It waits some minutes for disruption budgets, and then overrides them. */
  delete(name: string): any {
    const { work, nodeGroups, access, account } = this.cluster;
    const group = this.get(name);
    work.cancel(group);
    this.cluster.record(`eks nodegroup deleting ${name}`);
    const remove = async () => {
      group.status = "DELETING";
      await this.terminate(group, this.nodes.get(group)!, account.settings.leakedInterfaces);
      nodeGroups.delete(name);
      const shared = [...nodeGroups.values()].some(({ nodeRole }) => nodeRole === group.nodeRole);
      if (!shared && this.admitted.delete(group.nodeRole)) access.entries.delete(group.nodeRole);
      this.cluster.record(`eks nodegroup deleted ${name}`);
    };
    void work.start(group, remove, () => (group.status = "DELETE_FAILED"));
    return { ...group, status: "DELETING" };
  }

  private get(name: string): any {
    return found(this.cluster.nodeGroups.get(name), `No node group found for name: ${name}.`);
  }

  private image({ version, releaseVersion = `${version}.0-20260801`, launchTemplate: wanted }: any) {
    if (minorOf(version) > minorOf(this.cluster.description.version)) {
      throw invalid(`Nodegroup Kubernetes version ${version} is newer than the cluster's.`);
    }
    if (!wanted) return { version, releaseVersion };
    const template = this.cluster.account.state.launchTemplates.find(
      ({ id, name }) => id === wanted.id || name === wanted.name,
    );
    if (!template) throw invalid("The launch template could not be found.");
    const number = /^\d+$/.test(wanted.version) ? wanted.version : String(template.default);
    return { version, releaseVersion, launchTemplate: { id: template.id, name: template.name, version: number } };
  }

  /** The nodes of a group that have joined the cluster. */
  joined(name: string): KubeObject[] {
    return this.cluster.kubelet.nodes().filter(({ metadata }) => metadata.labels[GROUP_LABEL] === name);
  }

  marks(group: any): { labels: Record<string, string>; taints: Taint[] } {
    const labels = {
      [GROUP_LABEL]: group.nodegroupName,
      "eks.amazonaws.com/capacityType": group.capacityType,
      ...platformLabels(group.amiType.startsWith("WINDOWS"), group.amiType.includes("ARM")),
      ...group.labels,
    };
    return { labels, taints: group.taints.map((taint: any) => ({ ...taint, effect: EFFECTS[taint.effect] })) };
  }

  private async launch(group: any, count: number, subnets: (string | undefined)[] = []): Promise<void> {
    const { machines, work } = this.cluster;
    const prefix = group.nodegroupName.toLowerCase().replaceAll("_", "-").slice(0, 55);
    const names = Array.from({ length: count }, () => `${prefix}-${++this.launched}`);
    const template = await this.templateOf(group);
    // Any group in the launch template keeps EKS from adding the cluster's.
    const groupIds = template?.SecurityGroupIds;
    this.nodes.get(group)!.push(...names);
    const options = {
      ...this.marks(group),
      template,
      instanceTypes: group.instanceTypes,
      roleArn: group.nodeRole,
      groupIds: groupIds?.length ? groupIds : undefined,
    };
    // Auto Scaling puts each instance where the group has the fewest.
    const load = (id: string) => this.nodes.get(group)!.filter((name) => machines.subnetOf(name) === id).length;
    const emptiest = () => [...group.subnets].sort((a, b) => load(a) - load(b))[0];
    await Promise.all(
      names.map((name, i) => machines.launch(name, { ...options, subnetId: subnets[i] ?? emptiest() })),
    );
    await work.until(group, () => {
      const obstacle = names.map((name) => machines.obstacle(name)).find(Boolean);
      return obstacle
        ? new Issue("NodeCreationFailure", `Unhealthy nodes in the kubernetes cluster: ${obstacle}`)
        : undefined;
    });
  }

  private async templateOf({ launchTemplate, amiType }: any): Promise<any> {
    if (!launchTemplate) return undefined;
    const input = { LaunchTemplateId: launchTemplate.id, Versions: [launchTemplate.version] };
    const { LaunchTemplateVersions } = await this.cluster.account.call(
      this.cluster.region,
      "ec2",
      "DescribeLaunchTemplateVersions",
      input,
    );
    const data = LaunchTemplateVersions[0].LaunchTemplateData;
    if (data?.UserData && amiType.startsWith("AL2") && !/multipart\//i.test(atob(data.UserData))) {
      throw new Issue("Ec2LaunchTemplateInvalidConfiguration", "User data was not in the MIME multipart format.");
    }
    return data;
  }

  private async terminate(group: any, names: string[], leaks = 0): Promise<void> {
    await Promise.all(names.map((name, index) => this.cluster.machines.terminate(name, index < leaks)));
    this.nodes.set(
      group,
      this.nodes.get(group)!.filter((name) => !names.includes(name)),
    );
  }
}

function checkSizes<T extends Record<string, number>>(sizes: T): T {
  const { minSize, desiredSize, maxSize } = sizes;
  if (minSize > desiredSize)
    throw invalid(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > maxSize) throw invalid(`Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  return sizes;
}
