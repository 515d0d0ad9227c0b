import type { X509Certificate } from "node:crypto";
import { Failure } from "../errors";
import { conceal } from "../output";
import { parseCertificates, parseKey, subjectOf, toPem } from "./pem";

const SERVER_AUTH = "1.3.6.1.5.5.7.3.1";
const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";
const ANY_USE = "2.5.29.37.0";
/** A certificate that was issued a moment ago, by a clock that is a little ahead, soon becomes valid. */
const CLOCK_SKEW_MS = 3_600_000;

export const USE_A_CLIENT_CERTIFICATE =
  "Use a certificate that was issued to a user, such as client-certificate-data and client-key-data in the administrator's kubeconfig (auth/kubeconfig from the OpenShift installer).";

const day = (time: string): string => new Date(time).toISOString().replace(".000", "");
const hasExpired = (certificate: X509Certificate): boolean => Date.parse(certificate.validTo) < Date.now();

export function isApiServers(certificate: X509Certificate): boolean {
  return /DNS:(kubernetes\.default|api(-int)?\.)/.test(certificate.subjectAltName ?? "");
}

/** Checks what can be checked of a client's chain without its key or the server. */
export function checkClientCertificate(text: string): X509Certificate[] {
  const chain = parseCertificates(text, "client certificate");
  const [leaf] = chain;
  const name = `The client certificate ${subjectOf(leaf)}`;
  // Despite its name, `keyUsage` lists the extended key usages. With none, any use is allowed.
  const uses: string[] | undefined = leaf.keyUsage;
  if (uses && !uses.includes(CLIENT_AUTH) && !uses.includes(ANY_USE)) {
    const server = isApiServers(leaf) ? "the API server's own certificate" : "a server's certificate";
    const what = uses.includes(SERVER_AUTH) ? `it is ${server}` : "its extended key usage lacks clientAuth";
    throw new Failure(`${name} is not valid for client use: ${what}.`, USE_A_CLIENT_CERTIFICATE);
  }
  if (hasExpired(leaf)) throw new Failure(`${name} expired on ${day(leaf.validTo)}.`, "Have a new one issued.");
  if (Date.parse(leaf.validFrom) > Date.now() + CLOCK_SKEW_MS) {
    throw new Failure(`${name} is not valid until ${day(leaf.validFrom)}.`, "Check this machine's clock.");
  }
  return chain;
}

export interface KeyPair {
  readonly leaf: X509Certificate;
  readonly certificate: string;
  readonly key: string;
}

/** The pair as clean PEM, or a `Failure` that says why no API server would take it. */
export function keyPair(certificateText: string, keyText: string): KeyPair {
  const chain = checkClientCertificate(certificateText);
  const key = parseKey(keyText, "client key");
  if (!chain[0].checkPrivateKey(key)) {
    throw new Failure(
      `The client key does not match the client certificate ${subjectOf(chain[0])}.`,
      "Use the key that was made with this certificate. In a chain, the client's own certificate comes first.",
    );
  }
  return {
    leaf: chain[0],
    certificate: toPem(chain),
    key: conceal(key.export({ type: "pkcs8", format: "pem" }).toString()),
  };
}

export function checkAuthorities(text: string): X509Certificate[] {
  const authorities = parseCertificates(text, "CA certificate");
  if (authorities.every(hasExpired)) {
    throw new Failure(
      `The CA certificate ${subjectOf(authorities[0])} expired on ${day(authorities[0].validTo)}.`,
      "Use the cluster's present CA: certificate-authority-data in a fresh kubeconfig.",
    );
  }
  return authorities;
}
