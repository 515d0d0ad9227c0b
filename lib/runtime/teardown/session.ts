import { setTimeout as sleep } from "node:timers/promises";
import type { BaseInput, MarkerInput } from "../../protocol/input";
import { KubeClient, ListOptions } from "../kube/client";
import { ApiResource, pathOf } from "../kube/discovery";
import type { KubeObject } from "../kube/types";
import { Pending, Waiter } from "../wait";
import { inParallel, insist } from "./calls";
import { describe, groupOf, Item, itemOf, Owner, summarize } from "./item";
import { Marker } from "./marker";

const LISTED_WHILE_WAITING = 10;
const QUICK_LIST_MS = 200;

export interface Kind {
  readonly apiGroup: string;
  readonly kind: string;
}

export interface CollectOptions extends ListOptions {
  /** Listed one by one, which needs no rights elsewhere. */
  readonly namespaces?: string[];
}

/** One command's connection to a cluster that has proved to be the right one, and its time limit. */
export class Session {
  static async open(subject: string, input: BaseInput & { readonly marker: MarkerInput }): Promise<Session> {
    const client = await KubeClient.connect(input);
    const waiter = new Waiter(subject, input.timeoutSeconds);
    const marker = new Marker(client, waiter, input.marker, input.cluster);
    await marker.verify();
    return new Session(input.cluster, client, waiter, marker);
  }

  private listingMs = 0;

  private constructor(
    readonly cluster: string,
    readonly client: KubeClient,
    readonly waiter: Waiter,
    readonly marker: Marker,
  ) {}

  /** What `pick` makes of each object of a kind. Empty if the API server says that it has no such kind. */
  async collect<T, O extends KubeObject = KubeObject>(
    { apiGroup, kind }: Kind,
    options: CollectOptions,
    pick: (item: Item, object: O) => T | undefined | false,
  ): Promise<T[]> {
    const resource = await insist(() => this.client.discovery.byGroup(apiGroup, kind));
    if (!resource) return [];
    const read = async (namespace?: string): Promise<T[]> => {
      const picked: T[] = [];
      for await (const page of this.client.pages<O>(pathOf(resource, namespace), options)) {
        for (const object of page) {
          const value = pick(itemOf(resource, object), object);
          if (value) picked.push(value);
        }
      }
      return picked;
    };
    const start = performance.now();
    const lists: T[][] = [];
    const namespaces = options.namespaces ? (resource.namespaced ? options.namespaces : []) : [undefined];
    await inParallel<string | undefined>(namespaces, async (namespace) =>
      lists.push(await insist(() => read(namespace))),
    );
    this.listingMs = performance.now() - start;
    return lists.flat();
  }

  /** Undefined if the owner has gone. */
  async owner({ apiVersion, kind, name, uid }: Owner, namespace: string | undefined): Promise<Item | undefined> {
    const resource = await this.resource(apiVersion, kind);
    const object = resource && (await insist(() => this.client.get(pathOf(resource, namespace, name))));
    return resource && object?.metadata.uid === uid ? itemOf(resource, object) : undefined;
  }

  /** Waits until `look` finds nothing. On timeout, each object is listed with its finalizers. */
  async untilGone(goal: string, remedy: string, look: () => Promise<Item[]>): Promise<void> {
    let first = true;
    await this.waiter.until(async (): Promise<Pending[]> => {
      // Long lists are read less often, so that polling never takes most of the API server's time.
      if (!first && this.listingMs > QUICK_LIST_MS) await sleep(Math.min(this.listingMs, this.waiter.remainingMs));
      first = false;
      const items = await look();
      const why = async (): Promise<string[]> =>
        items.slice(0, this.waiter.remainingMs > 0 ? LISTED_WHILE_WAITING : undefined).map(describe);
      return items.length > 0 ? [{ what: `${goal}: ${summarize(items)}`, remedy, why }] : [];
    });
  }

  /** An owner reference may name a version that is no longer served. */
  private resource(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    return insist(() => this.client.discovery.byGroup(groupOf(apiVersion), kind));
  }
}
