import type { Release } from "@cdktf/provider-helm/lib/release";
import { Token } from "cdktf";
import { Construct } from "constructs";
import { Manifest, SecretValue } from "../..";
import { HcpInput } from "../../protocol/hcp-input";
import { ProgramStep } from "../../steps/step";
import { hcl } from "../../terraform/text";
import { checkPattern, fail } from "../../util/errors";
import { slug } from "../../util/names";
import { HcpTerraformOperator } from "./operator";

/** One value in a Kubernetes Secret. */
export interface SecretKeyReference {
  /** The Secret's name. */
  readonly name: string;
  /** The key in its data. */
  readonly key: string;
}

/** What an AgentPool and an AgentToken both take. */
export interface HcpObjectOptions {
  /** The operator that serves it, which also decides the cluster. */
  readonly operator: HcpTerraformOperator;
  /** The organization's name, as in its URL. */
  readonly organization: string;
  /**
   * An API token that may manage the organization's agent pools. It is put into a Secret that outlives the object.
   * @default - `tokenSecret`
   */
  readonly token?: SecretValue;
  /**
   * A Secret of your own in the same namespace, with that token. Make this construct depend on it.
   * @default - `token`
   */
  readonly tokenSecret?: SecretKeyReference;
  /**
   * Names of the agent tokens to issue. Each is also a key of the Secret `agentTokenSecretName`.
   * @default ["agent"]
   */
  readonly agentTokens?: string[];
  /**
   * Where the object and its Secrets go. It must exist, and a change replaces the object.
   * @default - the operator's
   */
  readonly namespace?: string;
  /**
   * The Kubernetes object's name.
   * @default - the construct's ID, in lower case with hyphens
   */
  readonly objectName?: string;
}

/** @internal */
interface HcpObject {
  readonly kind: "AgentPool" | "AgentToken";
  readonly spec: object;
  readonly pool: Pick<HcpInput, "mode" | "poolName" | "poolId" | "deleteOtherTokens" | "deletesPool">;
}

/** @internal */
export function objectNameOf(owner: Construct, options: HcpObjectOptions): string {
  const name = options.objectName ?? slug(owner.node.id, 50);
  const rule = "at most 50 lower-case letters, digits and hyphens, with no hyphen at either end";
  checkPattern(owner, "objectName", name, /^[a-z0-9]([-a-z0-9]{0,48}[a-z0-9])?$/, rule);
  return name;
}

/** @internal In `config`: the token's Secret, a check, the object, and a wait for the operator. Destroy runs backwards. */
export function installObject(owner: Construct, options: HcpObjectOptions, { kind, spec, pool }: HcpObject): Release {
  const { operator, organization, token, agentTokens = ["agent"], namespace = operator.namespace } = options;
  const { cluster, address, caCertificate } = operator;
  validate(owner, options, pool.poolId);
  const name = objectNameOf(owner, options);
  const plural = kind === "AgentPool" ? "agentpools" : "agenttokens";
  const tokenSecret = options.tokenSecret ?? { name: `${name}-${slug(kind, 20)}-api`, key: "token" };
  // eslint-disable-next-line no-restricted-syntax -- a default, so that the user may still choose another stage
  const place = (construct: Construct): void => cluster.stages.config._default(construct);
  place(owner);
  owner.node.addDependency(operator.chart);

  let previous: Construct | undefined;
  const then = <T extends Construct>(next: T): T => {
    if (previous) next.node.addDependency(previous);
    return (previous = next);
  };
  const manifest = (id: string, object: Record<string, unknown>): Manifest => {
    const created = new Manifest(owner, id, { cluster, namespace, objects: [object] });
    place(created);
    return then(created);
  };
  const object = { plural, namespace, name } as const;
  const input = { object, address, caCertificate, organization, tokenSecret, ...pool };
  const step = (command: string, when: "create" | "destroy", rerunOn?: unknown[]): void => {
    if (cluster.orderingOnly && pool.mode !== "adopt") return;
    const props = { cluster, command: `hcp-${command}`, when, rerunOn, feature: "An adoption" };
    then(new ProgramStep(owner, command, { ...props, input: when === "create" ? input : { object } }));
  };

  if (token) {
    const metadata = { name: tokenSecret.name };
    manifest("token", { apiVersion: "v1", kind: "Secret", metadata, stringData: { token } });
  }
  step("gone", "destroy");
  step("check", "create", [object, address, organization, pool]);
  const { resource } = manifest("object", {
    apiVersion: "app.terraform.io/v1alpha2",
    kind,
    metadata: { name, annotations: pool.mode === "adopt" ? { "app.terraform.io/paused": "true" } : undefined },
    spec: {
      ...spec,
      organization,
      token: { secretKeyRef: tokenSecret },
      agentTokens: Token.isUnresolved(agentTokens)
        ? hcl`[for n in ${agentTokens} : {name = n}]`
        : agentTokens.map((tokenName) => ({ name: tokenName })),
    },
  });
  // After every upgrade, which may have put the pause back or created the object anew.
  step("settle", "create", [hcl`${resource.fqn}.metadata.revision`]);
  return resource;
}

function validate(owner: Construct, options: HcpObjectOptions, poolId: string | undefined): void {
  const { organization, token, tokenSecret, agentTokens } = options;
  checkPattern(owner, "organization", organization ?? "", /^[\w-]+$/, "the organization's name, as in its URL");
  checkPattern(owner, "The pool's ID", poolId, /^apool-[a-zA-Z0-9]+$/, '"apool-", then letters and digits');
  if (!token === !tokenSecret) fail(owner, "It needs exactly one of token and tokenSecret.", "Pass one.");
  if (token && !(token instanceof SecretValue)) {
    fail(owner, "token is not a SecretValue.", "Use SecretValue.fromFile, fromEnvironment or fromVariable.");
  }
  if (!agentTokens || Token.isUnresolved(agentTokens)) return;
  if (agentTokens.length === 0 || new Set(agentTokens).size < agentTokens.length) {
    fail(owner, `agentTokens is ${JSON.stringify(agentTokens)}.`, "Give at least one name, and each only once.");
  }
  for (const name of agentTokens) {
    checkPattern(owner, "An entry of agentTokens", name, /^[\w.-]+$/, "letters, digits, dots, hyphens and underscores");
  }
}
