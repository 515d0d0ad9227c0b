import { conceal } from "../output";
import { isApiServers, KeyPair, USE_A_CLIENT_CERTIFICATE } from "./certificates";
import { subjectOf } from "./pem";

export interface Credential {
  readonly authorization?: string;
  readonly pair?: KeyPair;
}

/** Why the server may have answered 401. `problem` follows "… answered 401: ". */
export interface Rejection {
  readonly problem: string;
  readonly remedy: string;
  /** No propagation of access will change the answer. */
  readonly final?: boolean;
}

export interface Authenticator {
  credential(): Promise<Credential>;
  /** Hears how the server took a credential. After a refusal, true means that a fresh one is worth trying at once. */
  answered(credential: Credential, accepted: boolean): boolean;
  rejection(): Rejection;
}

export interface StaticParts {
  /** Read for every request, so that a file which is rotated meanwhile is noticed. */
  readonly token?: { readonly read: () => string; readonly source: string };
  readonly pair?: KeyPair;
  readonly basic?: { readonly username: string; readonly password: string };
}

/** The expiry in a JSON Web Token, if this is one and the time has passed. */
function expiredOn(token: string): string | undefined {
  try {
    const expiry = new Date(JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString()).exp * 1000);
    return expiry.getTime() < Date.now() ? expiry.toISOString().replace(".000", "") : undefined;
  } catch {
    return undefined;
  }
}

/** A token, a client certificate, a password, or nothing at all. */
export class StaticAuthenticator implements Authenticator {
  constructor(private readonly parts: StaticParts) {}

  async credential(): Promise<Credential> {
    const { token, pair, basic } = this.parts;
    const password = basic && conceal(Buffer.from(`${basic.username}:${conceal(basic.password)}`).toString("base64"));
    return { pair, authorization: token ? `Bearer ${token.read()}` : password && `Basic ${password}` };
  }

  answered(): boolean {
    return false;
  }

  rejection(): Rejection {
    const { token, pair, basic } = this.parts;
    if (token) {
      const expired = expiredOn(token.read());
      return {
        problem: expired
          ? `the token from ${token.source} expired on ${expired}`
          : `it does not accept the token from ${token.source}`,
        remedy:
          "Log in again or issue a new token, and check that it is for this cluster. If the old one is kept in Terraform's state, set KUBE_LIFECYCLE_KUBECONFIG to a kubeconfig that works.",
        final: !!expired,
      };
    }
    if (pair && isApiServers(pair.leaf)) {
      const problem = `the client certificate ${subjectOf(pair.leaf)} is the API server's own certificate`;
      return { problem, remedy: USE_A_CLIENT_CERTIFICATE, final: true };
    }
    if (pair) {
      const issuer = pair.leaf.issuer.replaceAll("\n", ", ");
      return {
        problem: `it does not accept the client certificate ${subjectOf(pair.leaf)}, issued by "${issuer}"${basic ? ", and it ignores the user name and password" : ""}`,
        remedy:
          "Use a certificate from this cluster's own client CA. Behind a load balancer that ends TLS, no certificate arrives: use a token there.",
      };
    }
    return {
      problem: basic
        ? "it does not take a user name and password, as no Kubernetes API has since 1.19"
        : "no credentials were given",
      remedy: `${basic ? "Remove them from the kubeconfig. " : ""}Use a token (on OpenShift, "oc login" writes one), a client certificate or an exec plugin.`,
      final: true,
    };
  }
}
