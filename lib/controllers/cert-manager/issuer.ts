import type { Release } from "@cdktf/provider-helm/lib/release";
import { Construct } from "constructs";
import { checkPattern, fail, requireKnown } from "../../util/errors";
import { checkObjectName, ConfigHost, configure } from "../support/config";
import { Values } from "../support/values";

export interface IssuerOptions {
  /**
   * Hold back the workloads until the issuer is Ready. Turn it off if a workload creates what the issuer needs.
   * @default true
   */
  readonly waitUntilReady?: boolean;
}

export interface CustomIssuerOptions extends IssuerOptions {
  /** A ClusterIssuer's `spec`. */
  readonly spec: Record<string, unknown>;
}

export interface CaIssuerOptions extends IssuerOptions {
  /** A Secret in cert-manager's namespace, with the CA's `tls.crt` and `tls.key`. */
  readonly secretName: string;
}

export interface AcmeIssuerOptions extends IssuerOptions {
  /**
   * The contact address of the ACME account.
   * @default - the account has no contact
   */
  readonly email?: string;
  /**
   * Use Let's Encrypt's staging service, which has high rate limits, and certificates that no browser trusts.
   * @default false
   */
  readonly staging?: boolean;
  /**
   * The URL of another ACME directory.
   * @default - Let's Encrypt
   */
  readonly server?: string;
  /**
   * Answer HTTP-01 challenges through this class, for the names outside cert-manager's `dnsZones`.
   * @default - only DNS-01
   */
  readonly ingressClassName?: string;
}

/** A ClusterIssuer in the `config` stage. */
export class ClusterIssuer extends Construct {
  /** The release that holds the object. */
  public readonly resource: Release;
  /** For a Certificate's `issuerRef`. */
  public readonly name: string;
  /** With these on an Ingress, this issuer signs the certificates in its `tls` block. */
  public readonly ingressAnnotations: Record<string, string>;

  /** @internal */
  public constructor(scope: Construct, name: string, host: ConfigHost, options: CustomIssuerOptions) {
    checkObjectName(scope, name);
    super(scope, `issuer-${name}`);
    const { spec, waitUntilReady = true } = options;
    requireKnown(this, "waitUntilReady", waitUntilReady);
    const issuer = { apiVersion: "cert-manager.io/v1", kind: "ClusterIssuer", metadata: { name }, spec };
    this.resource = configure(this, name, host, [issuer], waitUntilReady).resource;
    this.name = name;
    this.ingressAnnotations = { "cert-manager.io/cluster-issuer": name };
  }
}

/** @internal */
export function acmeSpec(scope: Construct, name: string, options: AcmeIssuerOptions, dnsSolvers: Values[]): Values {
  const { email, staging, server, ingressClassName } = options;
  requireKnown(scope, "staging", staging);
  checkPattern(scope, "email", email, /^[^\s@]+@[^\s@]+$/, "one e-mail address");
  checkPattern(scope, "server", server, /^https:\/\/\S+$/, "the https:// URL of an ACME directory");
  if (staging && server) fail(scope, `The issuer "${name}" has both staging and a server.`, "Leave out one of them.");
  const solvers = [...dnsSolvers, ...(ingressClassName ? [{ http01: { ingress: { ingressClassName } } }] : [])];
  if (solvers.length === 0) {
    const remedy = "Give it an ingressClassName, or give cert-manager dnsZones.";
    fail(scope, `The issuer "${name}" has no way to answer a challenge.`, remedy);
  }
  const directory = server ?? `https://acme${staging ? "-staging" : ""}-v02.api.letsencrypt.org/directory`;
  return { acme: { email, server: directory, privateKeySecretRef: { name: `${name}-account` }, solvers } };
}
