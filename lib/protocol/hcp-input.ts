import type { BaseInput } from "./input";

/** An AgentPool or AgentToken of the HCP Terraform operator. */
export interface HcpObjectInput extends BaseInput {
  readonly object: { readonly plural: "agentpools" | "agenttokens"; readonly namespace: string; readonly name: string };
}

/** `hcp-check` runs before the object is applied and changes nothing. `hcp-settle` runs after it. */
export interface HcpInput extends HcpObjectInput {
  readonly address: string;
  readonly caCertificate?: string;
  readonly organization: string;
  /** The API token is read from here, in the object's namespace, so that it is the one that the operator uses. */
  readonly tokenSecret: { readonly name: string; readonly key: string };
  readonly mode: "create" | "adopt" | "share";
  readonly poolName?: string;
  readonly poolId?: string;
  readonly deleteOtherTokens?: boolean;
  readonly deletesPool?: boolean;
}
