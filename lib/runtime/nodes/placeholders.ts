import type { Session } from "../cluster/session";
import { ApiError, hasStatus, isTransient } from "../errors";
import { hashOf } from "../hash";
import { log } from "../output";
import type { Requirement } from "../teardown/scheduling";
import { both, type Need, specOf } from "./needs";

const LABEL = "kube-lifecycle/placeholder";
const AT_ONCE = 10;

const digest = (value: unknown): string => hashOf(JSON.stringify(value), 12);

/**
 * An autoscaler adds a node only for a pod that waits. So an idle pod with the same needs waits in its place, and the
 * real one runs on until the node is there. It does not matter whether the placeholder's image can be pulled.
 */
export class Placeholders {
  private readonly made = new Set<string>();
  private readonly path: string;
  private readonly owner: string;

  /** `elsewhere` keeps them off the nodes that are leaving. */
  constructor(
    private readonly session: Session,
    private readonly elsewhere: Requirement,
  ) {
    this.path = `/api/v1/namespaces/${session.input.marker.namespace}/pods`;
    this.owner = digest(elsewhere);
  }

  async place(needs: Need[]): Promise<void> {
    for (const need of needs.slice(0, AT_ONCE)) {
      const name = `kube-lifecycle-placeholder-${digest([this.owner, need])}`;
      if (this.made.has(name)) continue;
      await this.session.client.create(this.path, this.podOf(name, need)).catch((error: unknown) => {
        if (!(error instanceof ApiError) || (isTransient(error) && !hasStatus(error, 403))) throw error;
        if (error.status !== 409) log(`No autoscaler can be asked for a node: ${error.message}`);
      });
      this.made.add(name);
    }
  }

  /** Also those of a run that was killed. */
  async remove(): Promise<void> {
    const { client } = this.session;
    const pods = await client.list(this.path, { labelSelector: `${LABEL}=${this.owner}`, metadataOnly: true });
    for (const { metadata } of pods) await client.delete(`${this.path}/${metadata.name}`, { uid: metadata.uid });
  }

  /** It meets the restricted Pod Security Standard, and the usual policies on tags and limits. */
  private podOf(name: string, need: Need): object {
    const away = [{ matchExpressions: [this.elsewhere] }];
    const limits = { cpu: "10m", memory: "16Mi", ...Object.fromEntries(need.devices.map((device) => [device, "1"])) };
    const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
    return {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, labels: { [LABEL]: this.owner } },
      spec: {
        ...specOf({ ...need, terms: need.terms.length > 0 ? both(need.terms, away) : away }),
        automountServiceAccountToken: false,
        terminationGracePeriodSeconds: 0,
        securityContext: { runAsNonRoot: true, runAsUser: 65535, seccompProfile: { type: "RuntimeDefault" } },
        containers: [{ name: "pause", image: "registry.k8s.io/pause:3.10", resources: { limits }, securityContext }],
      },
    };
  }
}
