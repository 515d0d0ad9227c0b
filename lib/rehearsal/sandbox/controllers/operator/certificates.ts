import { createPrivateKey, X509Certificate } from "node:crypto";
import type { KubeObject } from "../../kube/api";
import type { KeyPair } from "../../support/authority";

export interface Identity extends KeyPair {
  /** In base64, as `caBundle` takes it. */
  readonly caBundle: string;
}

/** The certificate for this host that a chart has put in a Secret, as those do that call Helm's `genCA`. */
export function identityIn(secrets: KubeObject[], host: string): Identity | undefined {
  for (const { data = {} } of secrets) {
    const [certificate, key] = [decode(data["tls.crt"]), decode(data["tls.key"])];
    try {
      const parsed = new X509Certificate(certificate);
      if (!parsed.checkHost(host, { subject: "never" }) || !parsed.checkPrivateKey(createPrivateKey(key))) continue;
      return { certificate, key, caBundle: data["ca.crt"] || data["tls.crt"] };
    } catch {
      // Another kind of Secret, or a placeholder that the operator is to fill.
    }
  }
  return undefined;
}

export function trusts(caBundle: string | undefined, identity: Identity): boolean {
  if (caBundle === identity.caBundle) return true;
  const authorities = decode(caBundle).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return authorities.some((authority) => {
    try {
      return new X509Certificate(identity.certificate).verify(new X509Certificate(authority).publicKey);
    } catch {
      return false;
    }
  });
}

function decode(base64 = ""): string {
  return Buffer.from(base64, "base64").toString();
}
