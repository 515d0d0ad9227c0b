import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { TerraformStack } from "cdktf";
import { ICluster, Manifest } from "cdktf-kube-lifecycle";
import { KubeCluster, Project, ProjectOptions } from "../../sandbox";

const projects: Project[] = [];
afterAll(() => Promise.all(projects.map((project) => project.stop())));

export async function createProject(options: ProjectOptions): Promise<Project> {
  projects.push(await Project.create(options));
  return projects.at(-1)!;
}

/** A ConfigMap through the kubernetes provider. */
export function typedObject(stack: TerraformStack, cluster: ICluster, name: string): ConfigMapV1 {
  const object = new ConfigMapV1(stack, name, { metadata: { name } });
  cluster.stages.workloads.add(object);
  return object;
}

/** A ConfigMap through the Helm provider. */
export function helmObject(stack: TerraformStack, cluster: ICluster, name: string): Manifest {
  return new Manifest(stack, name, { cluster, objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }] });
}

/** The names of the ConfigMaps that the tests have put into a cluster. */
export async function objectsIn(kube: KubeCluster): Promise<string[]> {
  const all = await kube.api.list("/api/v1/namespaces/default/configmaps");
  return all.map(({ metadata }) => metadata.name).filter((name) => name !== "kube-root-ca.crt");
}

export async function markersIn(kube: KubeCluster): Promise<any[]> {
  const all = await kube.api.list("/api/v1/namespaces/kube-system/configmaps");
  return all.filter(({ metadata }) => metadata.name.startsWith("kube-lifecycle-"));
}
