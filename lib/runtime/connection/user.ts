import type { ConnectionInput } from "../../protocol/input";
import { Failure } from "../errors";
import { Authenticator, StaticAuthenticator, StaticParts } from "./authenticator";
import { checkClientCertificate, keyPair, KeyPair } from "./certificates";
import { ExecAuthenticator, Plugin } from "./exec";
import { Absent, readText } from "./files";
import type { Context, UserEntry } from "./kubeconfig";
import { checkToken, readSecret, sourceOf } from "./secret";

export function dataOrFile(data: string | undefined, file: string | undefined, what: string): string | undefined {
  return data || (file ? readText(file, what) : undefined);
}

function pairOf(certificate: string | undefined, readKey: () => string | undefined): KeyPair | undefined {
  if (certificate === undefined) return undefined;
  // Before the key is read, as at synth the certificate may be at hand without it.
  checkClientCertificate(certificate);
  const key = readKey();
  if (key === undefined) throw new Failure("There is a client certificate, but no client key.", "Give both.");
  return keyPair(certificate, key);
}

function tokenOf(read: () => string, source: string): StaticParts["token"] {
  const checked = (): string => checkToken(read(), source);
  let last = checked();
  return {
    source,
    read: () => {
      try {
        last = checked();
      } catch (error) {
        // A file that is being rotated is missing or empty for a moment.
        if (!(error instanceof Absent)) throw error;
      }
      return last;
    },
  };
}

/** The token and certificate that the connection itself names. */
export function ownParts(input: ConnectionInput): StaticParts {
  const { token, clientKey } = input;
  const certificate = dataOrFile(input.clientCertificate, input.clientCertificateFile, "client certificate");
  return {
    pair: pairOf(certificate, () => clientKey && readSecret(clientKey, "client key")),
    token: token && tokenOf(() => readSecret(token, "token"), sourceOf(token)),
  };
}

function contextParts({ name, user }: Context): StaticParts {
  const where = `the kubeconfig context "${name}"`;
  const provider = user["auth-provider"];
  if (provider && provider.name !== "oidc") {
    throw new Failure(
      `The user of ${where} has the auth-provider "${provider.name}", which Kubernetes clients have dropped.`,
      "Fetch the kubeconfig again, so that it uses an exec plugin.",
    );
  }
  const { tokenFile, username, password } = user;
  const inline = user.token ?? provider?.config?.["id-token"];
  if (user.token && (username || password)) {
    throw new Failure(
      `The user of ${where} mixes a token with a user name and password, which the providers refuse.`,
      "Remove the user name and password: the Kubernetes API does not take them.",
    );
  }
  const readFile = (file: string): string => {
    try {
      return readSecret({ file }, "token");
    } catch (error) {
      if (inline && error instanceof Absent) return inline;
      throw error;
    }
  };
  const certificate = dataOrFile(user["client-certificate-data"], user["client-certificate"], "client certificate");
  return {
    pair: pairOf(certificate, () => dataOrFile(user["client-key-data"], user["client-key"], "client key")),
    token: tokenFile
      ? tokenOf(() => readFile(tokenFile), `the file ${tokenFile}`)
      : inline
        ? tokenOf(() => inline.trim(), where)
        : undefined,
    basic: username ? { username, password: password ?? "" } : undefined,
  };
}

function contextPlugin({ name, user: { exec } }: Context, cluster: unknown): Plugin | undefined {
  if (!exec) return undefined;
  const where = `The exec plugin of the kubeconfig context "${name}"`;
  if (!exec.command || !/^client\.authentication\.k8s\.io\/v1(beta1)?$/.test(exec.apiVersion ?? "")) {
    throw new Failure(
      `${where} needs a command, and the apiVersion client.authentication.k8s.io/v1 or v1beta1.`,
      "Upgrade the tool that wrote the kubeconfig, and fetch it again.",
    );
  }
  if (exec.interactiveMode === "Always") {
    throw new Failure(
      `${where} needs a terminal, and Terraform gives it none.`,
      'Log in first, and set its interactiveMode to "IfAvailable".',
    );
  }
  return {
    apiVersion: exec.apiVersion!,
    command: exec.command,
    args: (exec.args ?? []).map(String),
    env: Object.fromEntries((exec.env ?? []).map((variable) => [variable.name, String(variable.value ?? "")])),
    installHint: exec.installHint,
    cluster: exec.provideClusterInfo ? cluster : undefined,
  };
}

/** As in client-go, a token, a certificate or a password switches the exec plugin off. */
export function authenticatorOf(
  input: ConnectionInput,
  context: Context | undefined,
  clusterInfo: unknown,
): Authenticator {
  const own = ownParts(input);
  const parts = own.token || own.pair || input.exec || !context ? own : contextParts(context);
  if (parts.token || parts.pair || parts.basic) return new StaticAuthenticator(parts);
  const plugin = input.exec ?? (context && contextPlugin(context, clusterInfo));
  return plugin ? new ExecAuthenticator(plugin) : new StaticAuthenticator({});
}

export function impersonation(user: UserEntry = {}): Record<string, string | string[]> {
  if (!user.as) return {};
  const extra = Object.entries(user["as-user-extra"] ?? {});
  return {
    "impersonate-user": user.as,
    ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
    ...(user["as-groups"] && { "impersonate-group": user["as-groups"] }),
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values])),
  };
}
