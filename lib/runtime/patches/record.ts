/** What patches have changed in one object. It is named after the object, so it outlives a construct's name. */
import { createHash } from "node:crypto";
import { Step, TargetInput } from "../../protocol/patch-input";
import { groupOf } from "../cluster/item";
import { Session } from "../cluster/session";
import { secretsIn } from "../kube/helm";
import { KubeObject } from "../kube/types";

const LABEL = "kube-lifecycle/patched";

export interface Owner {
  readonly stackId: string;
  readonly stack: string;
  readonly id: string;
  readonly construct: string;
}

export interface Field extends Owner {
  readonly path: Step[];
  /** Before the first patch. Absent if there was none. */
  readonly old?: unknown;
  /** How many steps of the path led somewhere before the first patch. */
  readonly depth: number;
  /** As the API server stores it. */
  readonly value?: unknown;
  /** What a run that was cut off between this record and the object may have left there instead. */
  readonly previous?: { readonly value?: unknown };
  readonly secret: boolean;
}

interface Content {
  readonly target: TargetInput;
  readonly uid?: string;
  readonly fields: Field[];
}

/** A Secret, as both the old and the new values may be. */
type Stored = KubeObject & { readonly data: { record: string } };

export class PatchRecord {
  static async all(session: Session): Promise<PatchRecord[]> {
    const found = await session.client.list<Stored>(secretsIn(session.input.marker.namespace), {
      labelSelector: LABEL,
    });
    return found.map((stored) => new PatchRecord(session, stored.metadata.name, contentOf(stored), stored));
  }

  /** Empty if the object has not been patched. */
  static async of(session: Session, target: TargetInput): Promise<PatchRecord> {
    const key = [groupOf(target.apiVersion), target.kind, target.namespace, target.name].join("/");
    const name = `lifecycle-patch-${createHash("sha256").update(key).digest("hex").slice(0, 20)}`;
    const stored = await session.client.get<Stored>(`${secretsIn(session.input.marker.namespace)}/${name}`);
    return new PatchRecord(session, name, { fields: [], ...(stored && contentOf(stored)), target }, stored);
  }

  private constructor(
    private readonly session: Session,
    readonly name: string,
    readonly content: Content,
    private stored?: Stored,
  ) {}

  /** None for an object that has been created anew since. */
  fieldsIn(object: KubeObject | undefined): Field[] {
    return object && object.metadata.uid === this.content.uid ? this.content.fields : [];
  }

  /** Fails with 409 if another patch has written it since it was read. */
  async save(uid: string | undefined, fields: Field[]): Promise<void> {
    const { client, input } = this.session;
    const collection = secretsIn(input.marker.namespace);
    const resourceVersion = this.stored?.metadata.resourceVersion;
    const path = `${collection}/${this.name}`;
    if (fields.length === 0) {
      if (this.stored) await client.request("DELETE", path, { body: { preconditions: { resourceVersion } } });
      return;
    }
    const body = {
      metadata: { name: this.name, labels: { [LABEL]: "true" }, resourceVersion },
      data: { record: Buffer.from(JSON.stringify({ ...this.content, uid, fields })).toString("base64") },
    };
    this.stored = await (this.stored
      ? client.request<Stored>("PUT", path, { body })
      : client.create<Stored>(collection, body));
  }
}

function contentOf({ data }: Stored): Content {
  return JSON.parse(Buffer.from(data.record, "base64").toString()) as Content;
}
