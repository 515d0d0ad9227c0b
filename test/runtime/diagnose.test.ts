import { createPrivateKey } from "node:crypto";
import { diagnose } from "../../lib/runtime/diagnose";
import { authority, base64, run, scratch, TOKEN } from "./mock-api";

const good = authority.clientCertificate("admin");
const connectionOf = ({ certificate, key }: typeof good) => ({
  clientCertificate: certificate,
  clientKey: { file: scratch().write("key", key) },
});
const encrypted = (type: "pkcs1" | "pkcs8") =>
  createPrivateKey(good.key).export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "x" }).toString();

test.each([
  [
    "the API server's own pair",
    authority.serverCertificate(["api.example.com"]),
    "not valid for client use: it is the API server's own certificate",
  ],
  ["an expired certificate", authority.clientCertificate("admin", { flaw: "expired" }), '"CN=admin" expired on 20'],
  ["another key", authority.clientCertificate("admin", { flaw: "wrong-key" }), "key does not match"],
  ["a swapped pair", { certificate: good.key, key: good.certificate }, "is a private key, not a certificate"],
  ["a key with a passphrase", { ...good, key: encrypted("pkcs8") }, "passphrase"],
  ["an older key with a passphrase", { ...good, key: encrypted("pkcs1") }, "passphrase"],
  ["half a certificate", { ...good, certificate: good.certificate.slice(0, 300) }, "no complete PEM certificate"],
  ["a key with a line missing", { ...good, key: good.key.replace(/\n.*\n/, "\n") }, "is damaged"],
])("%s is named", async (_, pair, problem) => {
  const found = await diagnose(connectionOf(pair));
  expect(found).toEqual([{ problem: expect.stringContaining(problem), remedy: expect.stringMatching(/\w/) }]);
  expect(JSON.stringify(found)).not.toContain(good.key.split("\n")[3]);
});

test.each<[string, (pem: string) => string]>([
  ["PEM", (pem) => pem],
  ["wrapped base64", (pem) => base64(pem).replace(/.{76}/g, "$&\r\n")],
  ["indented", (pem) => pem.replace(/^/gm, "    ")],
  ["one line", (pem) => pem.replaceAll("\n", " ")],
  ["escaped line breaks", (pem) => pem.replaceAll("\n", "\\n")],
  ["one file for both", () => `Bag Attributes\n${good.key}${good.certificate}`],
])("a good pair as %s has no problem", async (_, write) => {
  expect(await diagnose(connectionOf({ certificate: write(good.certificate), key: write(good.key) }))).toEqual([]);
});

test("what is absent is skipped, and the rest is still checked", async () => {
  const absent = { kubeconfig: { paths: ["/no/such"] }, caFile: "/no/such", clientKey: { env: "UNSET" } };
  const problems = async (clientCertificate: string) =>
    JSON.parse((await run("diagnose", { ...absent, clientCertificate })).stdout);
  expect(await problems(good.certificate)).toEqual([]);
  expect(await problems(authority.serverCertificate().certificate)).toHaveLength(1);
});

test("credential answers in the version that was asked for, with clean PEM", async () => {
  const env = { KUBERNETES_EXEC_INFO: '{"apiVersion":"client.authentication.k8s.io/v1"}', KEY: base64(good.key) };
  const { stdout } = await run(
    "credential",
    { clientCertificate: base64(good.certificate), clientKey: { env: "KEY" } },
    { env },
  );
  const { apiVersion, status } = JSON.parse(stdout);
  expect([apiVersion, status.clientCertificateData]).toEqual(["client.authentication.k8s.io/v1", good.certificate]);
  expect(createPrivateKey(status.clientKeyData).equals(createPrivateKey(good.key))).toBe(true);
  expect(JSON.parse((await run("credential", { token: { env: "TOKEN" } })).stdout).status).toEqual({ token: TOKEN });
});

test("input from a later release, or that is not JSON, is refused without a quotation", async () => {
  expect((await run("probe", {}, { more: { version: 2 } })).output).toContain("A later release");
  const { code, output } = await run(
    "credential",
    { token: { slot: "token" } },
    { env: { KUBE_LIFECYCLE_SECRETS: "hunter2" } },
  );
  expect([code, output.includes("hunter2")]).toEqual([1, false]);
});
