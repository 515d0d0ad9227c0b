import { randomUUID } from "node:crypto";
import { checkUnlocked, roleDefinitions } from "./authorization";
import {
  ArmError,
  type Kind,
  nameOf,
  parentOf,
  type Resource,
  sameId,
  type Store,
  SUBSCRIPTION,
  typeOf,
} from "./store";

interface Answer {
  readonly status: number;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
}

/** Resource Manager's protocol. The rules are in the kinds. */
export class ResourceManager {
  private readonly operations = new Map<string, object>();

  constructor(
    private readonly store: Store,
    private readonly kinds: Record<string, Kind>,
  ) {}

  async answer(method: string, url: URL, body?: Resource): Promise<Answer> {
    const id = decodeURIComponent(url.pathname).replace(/\/+/g, "/").replace(/\/$/, "");
    try {
      if (method === "PUT") return await this.put(id, body, url.origin);
      if (method === "PATCH") return await this.put(id, patched(this.find(id), body), url.origin);
      if (method === "DELETE") return await this.delete(id);
      return { status: 200, body: this.read(id, url.searchParams) };
    } catch (error) {
      return { status: error instanceof ArmError ? error.status : 400, body: { error: this.report(id, error) } };
    }
  }

  view(resource: Resource): Resource {
    return this.kindOf(resource.id).view?.(resource) ?? resource;
  }

  private read(id: string, query: URLSearchParams): unknown {
    const [name, owner] = [nameOf(id), id.slice(0, id.lastIndexOf("/"))];
    if (typeOf(id) === "operations") return this.operations.get(name);
    if (typeOf(id) === "roleDefinitions") return roleDefinitions.find((role) => role.name === name);
    if (name === "roleDefinitions") {
      return {
        value: roleDefinitions.filter((r) => query.get("$filter") === `roleName eq '${r.properties.roleName}'`),
      };
    }
    if (sameId(id, `${SUBSCRIPTION}/providers`)) return { value: [] };
    if (name === "resources") return { value: this.store.list(owner, query.get("$filter") ?? "") };
    const action = this.kindOf(owner).actions?.[name.toLowerCase()];
    return action ? action(this.find(owner)) : this.view(this.find(id));
  }

  private async put(id: string, body: Resource, origin: string): Promise<Answer> {
    const [kind, previous] = [this.kindOf(id), this.store.get(id)];
    if (!sameId(parentOf(id), SUBSCRIPTION)) this.find(parentOf(id));
    const resource = { ...body, id: previous?.id ?? id, name: nameOf(id), properties: { ...body.properties } };
    kind.put?.(resource, previous);
    resource.properties.provisioningState = "Succeeded";
    this.store.set(resource);
    this.store.record(`${previous ? "updated" : "created"} ${typeOf(id)} ${resource.name}`, resource);

    let operation: object = { status: "Succeeded" };
    try {
      await kind.provision?.(resource, previous);
    } catch (error) {
      resource.properties.provisioningState = "Failed";
      operation = { status: "Failed", error: this.report(id, error) };
    }
    if (kind.synchronous) return { status: typeOf(id) === "roleAssignments" ? 201 : 200, body: this.view(resource) };
    // With no operation to poll, the provider waits ten seconds before it looks at the resource again.
    const name = randomUUID();
    this.operations.set(name, operation);
    const headers = { "azure-asyncoperation": `${origin}${SUBSCRIPTION}/operations/${name}`, "retry-after": "0" };
    return { status: 200, body: this.view(resource), headers };
  }

  private async delete(id: string): Promise<Answer> {
    const resource = this.store.get(id);
    if (resource) {
      if (typeOf(id) !== "locks") checkUnlocked(this.store, id);
      await this.kindOf(id).remove?.(resource);
      this.store.delete(id);
      this.store.record(`deleted ${typeOf(id)} ${resource.name}`);
    }
    // The provider takes only 202 or 204 for a cluster or a pool, and only 200 or 202 for a group.
    return { status: ["managedClusters", "agentPools"].includes(typeOf(id)) ? 204 : 200, body: resource };
  }

  private find(id: string): Resource {
    const resource = this.store.get(id);
    if (!resource) throw new ArmError("ResourceNotFound", `${id} was not found.`, 404);
    return resource;
  }

  private kindOf(id: string): Kind {
    return Object.entries(this.kinds).find(([type]) => sameId(type, typeOf(id)))?.[1] ?? {};
  }

  /** A fault in the stand-in is reported as a refusal too: the provider would retry a 500 for minutes. */
  private report(id: string, error: any): object {
    const known = error instanceof ArmError;
    const code = known ? error.code : "StandInFault";
    if (error.status !== 404) this.store.record(`refused ${code} ${typeOf(id)} ${nameOf(id)}`, error.message);
    return { code, message: known ? error.message : error.stack };
  }
}

function patched(resource: Resource, patch: Resource): Resource {
  return { ...resource, ...patch, properties: { ...resource.properties, ...patch.properties } };
}
