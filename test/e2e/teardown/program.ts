import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { crd, KubeCluster, type KubeObject, repositoryRoot, startProcess, tempDir, waitFor } from "../../sandbox";
import { namespace, object } from "./objects";

export const CLUSTER = "app/cluster";
export const MARKER = "/api/v1/namespaces/kube-system/configmaps/marker";

/** Runs the bundled program as Terraform would, against a real API server. */
export class Program {
  static async start(): Promise<Program> {
    const kube = await KubeCluster.start({ http: true });
    const marker = await kube.api.create(object("v1", "ConfigMap", "kube-system/marker"));
    return new Program(kube, marker.metadata.uid);
  }

  /** What the user has said of the destroy, as there is no Terraform to ask. */
  extent: "whole" | "part" | undefined = "whole";
  private created: string[] = [];
  private time = randomUUID();
  private readonly folder = tempDir("program");

  private constructor(
    readonly kube: KubeCluster,
    readonly uid: string,
  ) {}

  /** What the program has asked to change. */
  get writes(): string[] {
    return this.kube.door.requests.filter(({ method }) => method !== "GET").map((one) => `${one.method} ${one.path}`);
  }

  start(command: string, fields: object, env: Record<string, string> = {}, nodeArgs: string[] = []) {
    const input = {
      version: 1,
      cluster: CLUSTER,
      connection: { host: this.kube.host, caCertificate: this.kube.caCertificate, token: { env: "TOKEN" } },
      timeoutSeconds: 240,
      marker: { namespace: "kube-system", name: "marker", uid: this.uid },
      ...fields,
    };
    const args = [...nodeArgs, join(repositoryRoot, "dist/program/kube-lifecycle.cjs"), command];
    const child = startProcess(process.execPath, args, {
      cwd: this.folder.path,
      env: {
        TOKEN: this.kube.adminToken,
        KUBE_LIFECYCLE_INPUT: JSON.stringify(input),
        KUBE_LIFECYCLE_PLAN: JSON.stringify({ time: this.time }),
        KUBE_LIFECYCLE_DESTROY: `${this.extent}:${CLUSTER}`,
        ...env,
      },
    });
    const ended = async (code: number) => {
      if ((await child.exited) !== code) throw new Error(`Expected exit code ${code}:\n${child.output}`);
      return child.output;
    };
    return {
      child,
      passes: () => ended(0),
      fails: () => ended(1),
      says: (pattern: RegExp) =>
        waitFor(String(pattern), () => {
          if (pattern.test(child.output)) return true;
          if (!child.running) throw new Error(`It ended without saying ${pattern}:\n${child.output}`);
          return false;
        }),
    };
  }

  teardown(drain: object | null = {}, fields: object = {}, env?: Record<string, string>) {
    return this.start("teardown", { stage: "config", releases: [], drain: drain && drainOf(drain), ...fields }, env);
  }

  /** What the step that only a whole destroy reaches does. */
  permit(): Promise<string> {
    return this.start("permit", {}).passes();
  }

  /** Creates objects that `reset` removes. Returns the last. */
  async create(...objects: KubeObject[]): Promise<KubeObject> {
    let last;
    for (const one of objects) {
      last = await this.kube.api.create(one);
      this.created.push(await this.kube.api.pathOf(one));
    }
    return last;
  }

  async install(namespaces: string[], ...kinds: Parameters<typeof crd>[]): Promise<void> {
    for (const one of [...namespaces.map(namespace), ...kinds.map((kind) => crd(...kind))])
      await this.kube.api.create(one);
  }

  /** The objects of a collection that are there and are not being deleted. */
  async standing(path: string): Promise<string[]> {
    const items = await this.kube.api.list(path);
    return items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  }

  async reset(): Promise<void> {
    const { api, door, timeline } = this.kube;
    door.faults = undefined;
    door.intercept = undefined;
    this.extent = "whole";
    this.time = randomUUID();
    const paths = this.created.splice(0).reverse();
    for (const path of paths) await api.delete(path);
    for (const path of paths) {
      const finalizers = (await api.get(path))?.metadata.finalizers ?? [];
      // No stand-in serves the finalizers that tests make up.
      if (finalizers.some((one: string) => one.startsWith("test.example.com/"))) await this.release(path);
      await api.waitFor(path, (found) => !found);
    }
    door.requests.length = 0;
    timeline.clear();
  }

  release(path: string): Promise<unknown> {
    return this.kube.api.patch(path, { metadata: { finalizers: null } });
  }
}

export function drainOf(fields: object = {}) {
  return { deleteVolumeClaims: false, rules: [], ...fields };
}
