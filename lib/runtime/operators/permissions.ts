import { insist } from "../cluster/calls";
import { ignoreForbidden } from "../errors";
import { KubeClient } from "../kube/client";
import { Account } from "./operator";

export interface Target {
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
}

/** Asks the API server what service accounts may do, which also covers aggregated roles and roles from elsewhere. */
export class Permissions {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(private readonly client: KubeClient) {}

  async mayWrite(account: Account, target: Target): Promise<boolean> {
    return (await this.may(account, "update", target)) || this.may(account, "patch", target);
  }

  /** Such an account's permissions say nothing of what it operates. */
  mayWriteAnything(account: Account, namespace?: string): Promise<boolean> {
    return this.mayWrite(account, { group: "kube-lifecycle.invalid", resource: "anything", namespace });
  }

  /** False too if the caller may not ask. */
  may({ namespace, name }: Account, verb: string, target: Target): Promise<boolean> {
    const spec = {
      user: `system:serviceaccount:${namespace}:${name}`,
      groups: ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, "system:authenticated"],
      resourceAttributes: { verb, ...target },
    };
    const key = JSON.stringify(spec);
    const answer =
      this.answers.get(key) ??
      insist(() => this.client.review(spec)).then(Boolean, (error: unknown) => {
        this.answers.delete(key);
        return Boolean(ignoreForbidden(error));
      });
    this.answers.set(key, answer);
    return answer;
  }
}
