import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Router, urlencoded } from "express";
import { Authority } from "../support/authority";
import { tempDir } from "../support/process";
import { app, jsonBody, onError, serve } from "../support/server";
import { Timeline } from "../support/timeline";
import { type Assignment, assignments, authorizationKinds } from "./authorization";
import { clusterKinds } from "./clusters";
import { Kubernetes, noDataPlane } from "./data-plane";
import { govern, patchAutomatically } from "./governance";
import { monitorKinds } from "./monitor";
import { networkKinds } from "./network";
import { ResourceManager } from "./resource-manager";
import { accessToken, cloudMetadata } from "./sign-in";
import { type Resource, Store, SUBSCRIPTION } from "./store";

interface AzureOptions {
  readonly timeline?: Timeline;
  /** False starts no API server, for scenarios that end at Resource Manager. */
  readonly kubernetes?: boolean;
  /** As on a `KubeCluster`. */
  readonly sealed?: boolean;
}

/**
 * Stands in for one Azure subscription, for the real azurerm provider. Spread `project` into `Project.create`.
 * Its events start with "azure": created, updated, deleted, refused, assigned, attached, upgraded and their opposites.
 */
export class Azure {
  static async start({ timeline = new Timeline(), kubernetes = true, sealed }: AzureOptions = {}): Promise<Azure> {
    const store = new Store(timeline);
    const azure = new Azure(store, kubernetes ? await Kubernetes.start(store, sealed) : undefined);
    await azure.listen();
    return azure;
  }

  /** Returns the status with which to refuse a request to Resource Manager, before it has any effect. */
  intercept?: () => number | undefined;
  private readonly authority = new Authority("azure");
  private readonly folder = tempDir("azure");
  private readonly caFile = join(this.folder.path, "ca.crt");
  private readonly manager: ResourceManager;
  private url!: string;
  private close?: () => Promise<void>;

  private constructor(
    private readonly store: Store,
    private readonly plane?: Kubernetes,
  ) {
    const dataPlane = plane ?? noDataPlane(() => this.url, this.authority.certificate);
    this.manager = new ResourceManager(store, {
      resourceGroups: { synchronous: true },
      ...authorizationKinds(store, () => dataPlane.rolesChanged()),
      ...networkKinds(store),
      ...monitorKinds(store),
      ...clusterKinds(store, dataPlane),
    });
  }

  get timeline(): Timeline {
    return this.store.timeline;
  }

  /** The API server (`kube`), its `kubelet`, its `cloud` controller and the `kubelogin` plugin. */
  get kubernetes(): Kubernetes {
    if (!this.plane) throw new Error("This stand-in was started without Kubernetes.");
    return this.plane;
  }

  get project(): { timeline: Timeline; env: Record<string, string>; path: string[] } {
    const env = {
      ARM_METADATA_HOSTNAME: new URL(this.url).host,
      ARM_RESOURCE_PROVIDER_REGISTRATIONS: "none",
      SSL_CERT_FILE: this.caFile,
    };
    return { timeline: this.timeline, env, path: this.plane ? [this.plane.kubelogin.bin] : [] };
  }

  /** By the last type in the ID, such as "subnets", or all. */
  resources(type?: string): Resource[] {
    return this.store.all(type).map((resource) => this.manager.view(resource));
  }

  assignments(): Assignment[] {
    return assignments(this.store);
  }

  /** Has a company's policies add their settings to all that exists. */
  govern(): void {
    govern(this.store);
  }

  /** Has AKS patch the clusters that are on its patch channel. */
  patchAutomatically(): void {
    patchAutomatically(this.store);
  }

  /** Makes a resource as someone else would, by the same rules. `path` may omit the subscription. Returns its ID. */
  async put(path: string, body: Resource = { location: "westeurope" }): Promise<string> {
    const id = path.startsWith("/") ? path : `${SUBSCRIPTION}/${path}`;
    const answer: any = await this.manager.answer("PUT", new URL(id, this.url), structuredClone(body));
    const operation = answer.headers?.["azure-asyncoperation"];
    const { error }: any = (operation ? await this.manager.answer("GET", new URL(operation)) : answer).body;
    if (error) throw new Error(`${error.code}: ${error.message}`);
    return id;
  }

  async delete(id: string): Promise<void> {
    const { status, body }: any = await this.manager.answer("DELETE", new URL(id, this.url));
    if (status >= 400) throw new Error(`${body.error.code}: ${body.error.message}`);
  }

  async stop(): Promise<void> {
    await this.close?.();
    await this.folder.remove();
    await this.plane?.kube.stop();
  }

  private async listen(): Promise<void> {
    writeFileSync(this.caFile, this.authority.certificate);
    const routes = Router()
      .get("/metadata/endpoints", (_, response) => void response.json(cloudMetadata(this.url)))
      .post("/*tenant/oauth2/v2.0/token", urlencoded(), ({ body }, response) => {
        response.json(accessToken(body?.client_id ?? null));
      })
      .use(jsonBody, async ({ method, originalUrl, body }, response) => {
        const refused = this.intercept?.();
        const answer = refused
          ? { status: refused, headers: { "retry-after": "1" }, body: { error: { code: "RetryableError" } } }
          : await this.manager.answer(method, new URL(this.url + originalUrl), body);
        response
          .status(answer.status)
          .set(answer.headers ?? {})
          .json(answer.body ?? {});
      });
    const report = onError(({ message }, _, response) =>
      response.status(400).json({ error: { code: "BadRequest", message } }),
    );
    ({ url: this.url, close: this.close } = await serve(app(routes, report), {
      tls: this.authority.serverCertificate(),
    }));
  }
}
