import { IConstruct } from "constructs";
import { fail, isKnown } from "../util/errors";
import { ClusterConnection, ConnectionKind, ConnectionOverrides, ConnectionSpec } from "./cluster-connection";
import { SecretValue } from "./secret-value";

const TRUST = ["proxyUrl", "tlsServerName", "caCertificate", "caCertificateFile"];
const SERVER = [...TRUST, "host"];
const PROXIES = ["http:", "https:", "socks5:"];
const FIELDS: Record<ConnectionKind, string[]> = {
  kubeconfig: [...TRUST, "paths", "context"],
  clientCertificate: [...SERVER, "clientCertificate", "clientCertificateFile", "clientKey"],
  token: [...SERVER, "token"],
  exec: [...SERVER, "exec"],
};

/** Checks the shape of a connection. What its files and certificates hold is for `diagnose`. */
export function validateConnection(
  scope: IConstruct,
  connection: ClusterConnection,
  overrides: ConnectionOverrides,
): void {
  const { _kind: kind, _spec: spec } = connection ?? {};
  if (!kind) fail(scope, "It has no connection.", "Pass one of the ClusterConnection.from… results.");
  const foreign = Object.entries(spec).filter(([key, value]) => value !== undefined && !FIELDS[kind].includes(key));
  if (foreign.length > 0) {
    fail(
      scope,
      `The connection mixes ${foreign.map(([key]) => key).join(" and ")} into a ${kind} connection.`,
      "Use exactly one kind of credential. An API server takes no user name or password: log in with them, and pass the token.",
    );
  }

  if (kind !== "kubeconfig" && !spec.host) fail(scope, "The connection has no host.", "Pass the API server's URL.");
  checkUrl(scope, "host", spec.host, ["https:"]);
  checkUrl(scope, "overrides.endpoint", overrides.endpoint, ["https:"]);
  checkUrl(scope, "proxyUrl", spec.proxyUrl, PROXIES);
  checkUrl(scope, "overrides.proxyUrl", overrides.proxyUrl, PROXIES);
  checkCertificate(scope, spec, "caCertificate");
  checkCertificate(scope, spec, "clientCertificate");

  if (kind === "clientCertificate") {
    checkSecret(scope, "clientKey", spec.clientKey);
    if (!spec.clientCertificate && !spec.clientCertificateFile) {
      fail(scope, "The connection has a key but no certificate.", "Pass clientCertificate or clientCertificateFile.");
    }
  }
  if (kind === "token") checkSecret(scope, "token", spec.token);
  if (kind === "exec" && !spec.exec?.command) fail(scope, "exec has no command.", "Name the credential plugin.");
  if (overrides.exec && !overrides.exec.command)
    fail(scope, "overrides.exec has no command.", "Name the credential plugin.");
  if (spec.paths !== undefined && !Array.isArray(spec.paths))
    fail(scope, "paths is not a list.", "Put it in brackets.");
  if (spec.paths?.length === 0) fail(scope, "paths is empty.", "Name a kubeconfig, or leave paths out.");
  if (overrides.execCommand && (kind !== "exec" || overrides.exec)) {
    fail(scope, "overrides.execCommand has no plugin whose command it could replace.", "Use overrides.exec alone.");
  }
}

function checkUrl(scope: IConstruct, prop: string, value: string | undefined, protocols: string[]): void {
  if (!isKnown(value)) return;
  if (/^[^/]*(\/\/)?[^/]*@/.test(value)) {
    const remedy = "Leave them out. A proxy's go into HTTPS_PROXY in the environment.";
    fail(scope, `${prop} holds credentials, which would end up in the synthesized JSON.`, remedy);
  }
  if (!URL.canParse(value) || !protocols.includes(new URL(value).protocol)) {
    fail(scope, `${prop} is ${JSON.stringify(value)}.`, `Use a URL that starts with ${protocols.join("// or ")}//.`);
  }
}

function checkCertificate(scope: IConstruct, spec: ConnectionSpec, prop: "caCertificate" | "clientCertificate"): void {
  const value = spec[prop];
  const file = spec[`${prop}File`];
  if (value !== undefined && file !== undefined) fail(scope, `Both ${prop} and ${prop}File are set.`, "Keep one.");
  // The second is how base64 of PEM starts.
  if (isKnown(file) && /-----BEGIN|^LS0tLS1CRUdJT/.test(file)) {
    fail(scope, `${prop}File holds a file's contents, not its path.`, `Pass a certificate as ${prop}.`);
  }
  if (!isKnown(value)) return;
  const pem = value.includes("-----BEGIN") ? value : Buffer.from(value, "base64").toString();
  if (pem.includes("PRIVATE KEY-----")) {
    fail(scope, `${prop} holds a private key, which would end up in the synthesized JSON.`, "Pass only certificates.");
  }
  if (!pem.includes("-----BEGIN CERTIFICATE-----")) {
    fail(scope, `${prop} is neither a PEM certificate nor base64 of one.`, `If it is a path, pass it as ${prop}File.`);
  }
}

function checkSecret(scope: IConstruct, prop: string, value: unknown): void {
  if (!(value instanceof SecretValue)) {
    fail(scope, `${prop} is not a SecretValue.`, "Use SecretValue.fromFile, fromEnvironment or fromVariable.");
  }
}
