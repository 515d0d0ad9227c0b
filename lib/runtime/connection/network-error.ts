import { codeOf, Dropped, Failure, Transient } from "../errors";
import { excerpt } from "../output";
import type { Connection } from "./resolve";

const UNKNOWN_AUTHORITY =
  /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_SIGNATURE_FAILURE|CERT_UNTRUSTED|INVALID_CA/;
const WHERE_THE_CA_IS =
  'It is certificate-authority-data in a working kubeconfig, or ca.crt in the ConfigMap "kube-root-ca.crt" of any namespace.';

export const CHECK_THE_ROUTE =
  "Check the address, and that this machine can reach it: a private endpoint needs a VPN, a tunnel or `proxyUrl`, and a public one must allow this machine's address.";

function certificateFailure(error: Error, { host, ca, serverName, mismatch }: Connection): Failure | undefined {
  const code = codeOf(error);
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    const names = (error as { cert?: { subjectaltname?: string } }).cert?.subjectaltname ?? "no name";
    return (
      mismatch ??
      new Failure(
        `The certificate of ${host} is not for "${serverName}", but for ${excerpt(names)}.`,
        "Use one of those names in the address or, behind a tunnel, as `tlsServerName`.",
      )
    );
  }
  if (UNKNOWN_AUTHORITY.test(code)) {
    const [cause, remedy] = ca
      ? [
          "the given CA did not sign it",
          "Check that the address and the CA belong to the same cluster, and that this is the CA of the server, not of its clients.",
        ]
      : ["no CA certificate was given, and no public authority signed it", "Give the cluster's CA as `caCertificate`."];
    return (
      mismatch ??
      new Failure(
        `The certificate of ${host} is signed by an unknown authority: ${cause}.`,
        `${remedy} ${WHERE_THE_CA_IS}`,
      )
    );
  }
  if (code === "CERT_HAS_EXPIRED") {
    return new Failure(
      `The certificate of ${host} has expired.`,
      "Renew the API server's certificate, or correct this machine's clock.",
    );
  }
  if (/ALERT_(UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_)/.test(code)) {
    return new Failure(
      `${host} demands a client certificate from an authority that it trusts, and got none.`,
      "Use a client certificate from this cluster's own CA.",
    );
  }
  if (/wrong version number|packet length too long/.test(error.message)) {
    return new Failure(`${host} does not speak TLS.`, "Check the port: the Kubernetes API is usually on 6443 or 443.");
  }
  return undefined;
}

/** Says in plain words why no answer came, and whether to try again. */
export function networkError(error: Error, connection: Connection): Error {
  if (error instanceof Failure || error instanceof Transient) return error;
  const failure = certificateFailure(error, connection);
  if (failure) return failure;
  const code = codeOf(error);
  const { host, proxy } = connection;
  const peer = proxy ? `the proxy ${proxy.host}` : host;
  const remedy = proxy
    ? `Check the proxy ${proxy.host}, and that it can reach ${host}. NO_PROXY exempts a host from HTTPS_PROXY.`
    : CHECK_THE_ROUTE;
  if (/^(ENOTFOUND|EAI_)/.test(code)) return new Transient(`the name of ${peer} does not resolve (${code})`, remedy);
  if (code === "ECONNREFUSED") return new Transient(`${peer} refuses connections`, remedy);
  if (code === "ECONNRESET" || code === "EPIPE") return new Dropped(`${peer} dropped the connection`, remedy);
  if (code === "CERT_NOT_YET_VALID")
    return new Transient(`the certificate of ${host} is not valid yet`, "Check this machine's clock.");
  return new Transient(`${peer} cannot be reached: ${excerpt(error.message || code)}`, remedy);
}
