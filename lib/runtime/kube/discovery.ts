/** A kind as the API server serves it. */
export interface ApiResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly verbs: string[];
}

interface ResourceList {
  readonly resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[];
}

interface ApiGroup {
  readonly preferredVersion?: { groupVersion: string };
  readonly versions?: { groupVersion: string }[];
}

function root(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

/** With no `name`, the collection; with no `namespace`, across all of them. */
export function pathOf(
  resource: Pick<ApiResource, "apiVersion" | "plural" | "namespaced">,
  namespace?: string,
  name?: string,
): string {
  const scope = resource.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${root(resource.apiVersion)}${scope}/${resource.plural}${name === undefined ? "" : `/${encodeURIComponent(name)}`}`;
}

/** Asks about one group at a time, so that a broken aggregated API elsewhere does no harm. A miss is never cached. */
export class Discovery {
  private readonly found = new Map<string, ApiResource>();

  constructor(private readonly client: { get<T>(path: string): Promise<T | undefined> }) {}

  /** What is served now, without subresources. */
  async resources(apiVersion: string): Promise<ApiResource[]> {
    const list = await this.client.get<ResourceList>(root(apiVersion));
    return (list?.resources ?? [])
      .filter(({ name }) => !name.includes("/"))
      .map(({ name, kind, namespaced, verbs }) => ({ apiVersion, kind, plural: name, namespaced, verbs: verbs ?? [] }));
  }

  /** The group's `apiVersion`s, the preferred one first. */
  async versions(group: string): Promise<string[]> {
    if (group === "") return ["v1"];
    const found = await this.client.get<ApiGroup>(`/apis/${group}`);
    return [
      ...new Set([found?.preferredVersion, ...(found?.versions ?? [])].flatMap((one) => one?.groupVersion ?? [])),
    ];
  }

  async byVersion(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    const key = `${apiVersion} ${kind}`;
    if (!this.found.has(key)) {
      for (const resource of await this.resources(apiVersion))
        this.found.set(`${apiVersion} ${resource.kind}`, resource);
    }
    return this.found.get(key);
  }

  /** `group` is empty for the core group. */
  async byGroup(group: string, kind: string): Promise<ApiResource | undefined> {
    const key = `${kind}.${group}`;
    for (const apiVersion of this.found.has(key) ? [] : await this.versions(group)) {
      const resource = await this.byVersion(apiVersion, kind);
      if (!resource) continue;
      this.found.set(key, resource);
      break;
    }
    return this.found.get(key);
  }
}
