import { TerraformElement, TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { ClusterConnection } from "../connection/cluster-connection";
import { SecretValue } from "../connection/secret-value";
import { hcl } from "../terraform/text";
import { fail, requireKnown } from "../util/errors";
import { AksKubeloginOptions, KubeloginMode } from "./sign-in";

/** The application that stands for every AKS API server, in all of Azure's clouds. */
const SERVER_ID = "6dae42f8-4368-4678-94ff-3960e28e3630";

/**
 * A local account's field. Without Entra ID it is in `kube_config`, and `kube_admin_config` is an empty list. With
 * Entra ID it is in `kube_admin_config`, and blank in `kube_config`.
 */
export function localAccount(cluster: TerraformElement, field: "client_certificate" | "client_key"): string {
  return hcl`concat(${cluster.fqn}.kube_admin_config, ${cluster.fqn}.kube_config)[0][${field}]`;
}

/** The connection to a cluster, from its resource or its data source. */
export function connectionTo(
  scope: Construct,
  cluster: TerraformElement,
  options: AksKubeloginOptions,
): ClusterConnection {
  // A stack that refers to a local is handed that value alone, where it would get the whole resource with its keys.
  const local = (id: string, value: string): string => new TerraformLocal(scope, id, value).asString;
  // The provider marks all of a kubeconfig sensitive, which would hide the output of every probe.
  const visible = (id: string, value: string): string => local(id, hcl`nonsensitive(sensitive(${value}))`);
  const server = {
    host: visible("host", hcl`${cluster.fqn}.kube_config[0].host`),
    caCertificate: visible("ca", hcl`${cluster.fqn}.kube_config[0].cluster_ca_certificate`),
  };

  const { login, kubeloginArgs = [] } = options;
  requireKnown(scope, "kubeloginArgs", kubeloginArgs);
  if (login === undefined) {
    if (kubeloginArgs.length > 0) fail(scope, "kubeloginArgs is set, but kubelogin is not used.", "Set login too.");
    return ClusterConnection.fromClientCertificate({
      ...server,
      clientCertificate: visible("certificate", localAccount(cluster, "client_certificate")),
      clientKey: SecretValue.fromReference(local("key", hcl`sensitive(${localAccount(cluster, "client_key")})`)),
    });
  }
  if (["devicecode", "interactive"].includes(login)) {
    fail(scope, `login is "${login}", which waits for a person.`, "Use one of KubeloginMode's values.");
  }
  const secret = kubeloginArgs.find((argument) => /^--(client-secret|(client-certificate-)?password)/.test(argument));
  if (secret) {
    const problem = `kubeloginArgs has ${secret.split("=")[0]}, which would put a secret on a command line.`;
    fail(scope, problem, "Export it as ARM_CLIENT_SECRET or ARM_CLIENT_CERTIFICATE_PASSWORD.");
  }
  const fromProvider = login === KubeloginMode.SERVICE_PRINCIPAL ? ["--use-azurerm-env-vars"] : [];
  const args = ["get-token", "--server-id", SERVER_ID, "--login", login, ...fromProvider, ...kubeloginArgs];
  return ClusterConnection.fromExec({ ...server, exec: { command: "kubelogin", args } });
}
