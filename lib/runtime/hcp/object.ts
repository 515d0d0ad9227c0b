import type { HcpObjectInput } from "../../protocol/hcp-input";
import { pathOf } from "../kube/discovery";
import type { KubeObject } from "../kube/types";

export const PAUSED = "app.terraform.io/paused";
/** Stays on the object, so that a later change of code cannot make it delete a pool that it did not create. */
export const ADOPTED = "kube-lifecycle/adopted";

export type HcpObject = KubeObject<
  { agentTokens?: { name: string }[]; agentDeployment?: object },
  {
    agentPoolID?: string;
    observedGeneration?: number;
    agentTokens?: { name: string; id: string }[];
    agentDeploymentName?: string;
  }
>;

export function objectPath({ object: { plural, namespace, name } }: HcpObjectInput): string {
  return pathOf({ apiVersion: "app.terraform.io/v1alpha2", plural, namespaced: true }, namespace, name);
}

export function describe({ object: { plural, namespace, name } }: HcpObjectInput): string {
  return `${plural === "agentpools" ? "AgentPool" : "AgentToken"} ${namespace}/${name}`;
}
