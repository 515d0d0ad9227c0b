import { ServerOptions } from "../connection/cluster-connection";
import { hcl } from "../terraform/text";

/**
 * A DNS endpoint has a publicly trusted certificate, which the cluster's authority did not sign. It may be what GKE
 * reports as the endpoint, or what the user dials instead. Terraform decides, so that host and CA become known together.
 * @internal
 */
export function serverAt(endpoint: string, caCertificate: string, override?: string): ServerOptions {
  const isDns = (url: string): string => hcl`length(regexall("\\.gke\\.goog(:\\d+)?/?$", ${url})) > 0`;
  const host = override === undefined ? endpoint : hcl`${isDns(override)} ? ${override} : ${endpoint}`;
  return { host, caCertificate: hcl`${isDns(host)} ? "" : ${caCertificate}` };
}
