import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { networkError } from "../../lib/runtime/connection/network-error";
import { proxyFromEnvironment } from "../../lib/runtime/connection/proxy";
import { Transient } from "../../lib/runtime/errors";
import { ConnectProxy } from "../sandbox/proxy";
import { Authority } from "../../lib/rehearsal/sandbox/support/authority";
import { freePort, listen, splice } from "../../lib/rehearsal/sandbox/support/network";
import { waitFor } from "../../lib/rehearsal/sandbox/support/wait";
import {
  afterTest,
  authority,
  base64,
  failsEarly,
  inTurn,
  mockApi,
  node,
  passes,
  readyNode,
  scratch,
  start,
  Status,
  timesOut,
  TOKEN,
} from "./mock-api";

const NODES = "/api/v1/nodes";
const [ready, unready] = [{ items: [node("a")] }, { items: [] }];

describe("retries", () => {
  test("through 401, 403, 429, 5xx, a dropped connection and a hung request", async () => {
    const faults = [401, 403, 429, 500, 503].map((code) => new Status(code));
    const drop = (_: unknown, response: any) => void response.destroy();
    const api = await mockApi({ [NODES]: inTurn(...faults, drop, () => undefined, ready) });
    await passes(api.connection, { timeoutSeconds: 20 });
    expect(api.calls.length).toBeGreaterThanOrEqual(8);
  });

  test("until the server listens, and says so meanwhile", async () => {
    const port = await freePort();
    const probe = start("probe", {
      host: `https://127.0.0.1:${port}`,
      caCertificate: authority.certificate,
      token: { env: "TOKEN" },
    });
    await waitFor("progress", () => /Waiting for the Kubernetes API: .* refuses connections/.test(probe.output));
    await mockApi(readyNode(), { port });
    expect(await probe.exited).toBe(0);
  });

  test.each(["ENOTFOUND", "EAI_AGAIN"])("a name that does not resolve (%s)", (code) => {
    const error = networkError(Object.assign(new Error("getaddrinfo"), { code }), { host: "https://api" } as any);
    expect(error).toBeInstanceOf(Transient);
    expect(error.message).toContain("does not resolve");
  });

  test("and on timeout gives the cause and the remedy", async () => {
    const output = await timesOut({ host: `https://127.0.0.1:${await freePort()}`, token: { env: "TOKEN" } });
    expect(output).toMatch(/\[app\/own\] nodes_ready timed out after 1 s[^]*refuses connections[^]*private endpoint/);
  });
});

describe("TLS", () => {
  test("an omitted CA, another cluster's CA and a wrong name each fail at once, and no token is sent", async () => {
    const api = await mockApi(readyNode(), { names: ["api.internal"] });
    const env = { NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    expect(await failsEarly({ ...api.connection, caCertificate: null }, { env })).toContain(
      "no CA certificate was given",
    );
    expect(await failsEarly({ ...api.connection, caCertificate: new Authority().certificate })).toContain(
      "the given CA did not sign it",
    );
    expect(await failsEarly(api.connection)).toMatch(/not for "127.0.0.1", but for DNS:api.internal[^]*tlsServerName/);
    expect(api.calls).toEqual([]);
    await passes({ ...api.connection, tlsServerName: "api.internal" });
  });

  test("with no CA, the system's store counts", async () => {
    const api = await mockApi(readyNode());
    await passes(
      { ...api.connection, caCertificate: null },
      { env: { SSL_CERT_FILE: scratch().write("ca", authority.certificate) } },
    );
  });

  test("a server's path is kept", async () => {
    const api = await mockApi({ [`/k8s/clusters/c-1${NODES}`]: ready });
    await passes({ ...api.connection, host: `${api.host}/k8s/clusters/c-1/` });
  });

  test("a client certificate works as base64 with CRLF, with its key in a file under ~", async () => {
    const [api, home] = [await mockApi(readyNode()), scratch()];
    const { certificate, key } = authority.clientCertificate("admin");
    home.write("admin.key", `\ufeff${key}`);
    const pair = {
      clientCertificate: base64(`\ufeff${certificate.replaceAll("\n", "\r\n")}`),
      clientKey: { file: "~/admin.key" },
    };
    await passes({ ...api.connection, token: null, ...pair }, { env: { HOME: home.path } });
    expect(api.calls[0].user).toBe("admin");
  });
});

describe("tokens", () => {
  test("a file is read again while the probe waits", async () => {
    const [api, folder] = [await mockApi(readyNode()), scratch()];
    const probe = start("probe", { ...api.connection, token: { file: folder.write("token", "the-old-token\n") } });
    await waitFor("a refusal", () => probe.output.includes("does not accept the token"));
    folder.write("token", `\ufeff${TOKEN}\r\n`);
    expect(await probe.exited).toBe(0);
  });

  test("today's variable wins over the value in state", async () => {
    const api = await mockApi(readyNode());
    const connection = { ...api.connection, token: { slot: "token", freshEnv: "TF_VAR_token" } };
    await passes(connection, { env: { KUBE_LIFECYCLE_SECRETS: JSON.stringify({ token: TOKEN }) } });
    await passes(connection, { env: { KUBE_LIFECYCLE_SECRETS: '{"token":"the-old-token"}', TF_VAR_token: TOKEN } });
  });

  test.each([
    ["", "TOKEN is empty or not set"],
    [`Bearer ${TOKEN}`, 'without "Bearer"'],
    [`e30.${Buffer.from('{"exp":1700000000}').toString("base64url")}.c2ln`, "expired on 2023-11-14T22:13:20Z"],
  ])("%j fails at once", async (token, message) => {
    expect(await failsEarly((await mockApi()).connection, { env: { TOKEN: token } })).toContain(message);
  });

  test("one that the server echoes is not printed", async () => {
    const api = await mockApi({ [NODES]: new Status(400, `bad header ${TOKEN}`) });
    expect(await failsEarly(api.connection)).toContain("bad header [secret]");
  });

  test("a refused variable stops the program before any request", async () => {
    const api = await mockApi(readyNode());
    const options = { env: { KUBE_HOST: "x" }, more: { refuseEnv: ["KUBE_HOST", "KUBE_TOKEN"] } };
    expect(await failsEarly(api.connection, options)).toContain('"unset KUBE_HOST"');
    expect(api.calls).toEqual([]);
  });
});

describe("exec plugins", () => {
  const apiVersion = "client.authentication.k8s.io/v1";
  /** `status` is an expression, in which `run` counts from 1. */
  function plugin(
    status: string,
    script = `console.log(JSON.stringify({apiVersion: "${apiVersion}", status: ${status}}))`,
  ) {
    const counter = scratch().write("runs", "");
    const count = `fs.appendFileSync(process.env.COUNTER, "."); const run = fs.statSync(process.env.COUNTER).size;`;
    const exec = { apiVersion, command: "node", args: ["-e", count + script], env: { COUNTER: counter } };
    return { fields: { token: null, exec }, runs: () => readFileSync(counter).length };
  }

  test("one result serves many requests", async () => {
    const api = await mockApi({ [NODES]: inTurn(unready, unready, ready) });
    const { fields, runs } = plugin(`{token: "${TOKEN}"}`);
    await passes({ ...api.connection, ...fields });
    expect(runs()).toBe(1);
  });

  test("it runs again after a 401", async () => {
    const api = await mockApi({ [NODES]: inTurn(() => ((api.tokens = ["token-2"]), unready), ready) });
    api.tokens = ["token-1"];
    await passes({ ...api.connection, ...plugin('{token: "token-" + run}').fields });
    expect(api.calls.map(({ headers }) => headers.authorization!.at(-1))).toEqual(["1", "1", "2"]);
  });

  test("it runs again at expiry, and a new certificate gets a new connection", async () => {
    const api = await mockApi({ [NODES]: inTurn(unready, ready) });
    const pairs = ["first", "second"]
      .map((user) => authority.clientCertificate(user))
      .map(({ certificate, key }) => ({ clientCertificateData: certificate, clientKeyData: key }));
    const { fields } = plugin(`{...${JSON.stringify(pairs)}[run - 1], expirationTimestamp: new Date()}`);
    await passes({ ...api.connection, ...fields });
    expect(api.calls.map(({ user }) => user)).toEqual(["first", "second"]);
  });

  test("a failure is tried again, and its complaint shown without the token in it", async () => {
    const api = await mockApi(readyNode());
    const fail = `(console.error("SSO session expired", "aB3".repeat(20)), console.log("hunter2"), process.exit(3))`;
    const output = await passes({ ...api.connection, ...plugin(`run === 1 ? ${fail} : {token: "${TOKEN}"}`).fields });
    expect(output).toContain("exited with 3: SSO session expired [secret]");
    expect(output).not.toContain("hunter2");
  });

  test.each([
    ['console.log("hunter2")', "did not print JSON"],
    [
      `console.log('{"apiVersion":"${apiVersion}beta1","status":{"token":"hunter2"}}')`,
      `answered in ${apiVersion}beta1`,
    ],
    [`console.log('{"apiVersion":"${apiVersion}","status":{"clientKeyData":"hunter2"}}')`, "only one of"],
    ['console.log("hunter2".repeat(1e6))', "more than 1 MiB"],
  ])("%s fails at once, unquoted", async (script, message) => {
    const output = await failsEarly({ ...(await mockApi()).connection, ...plugin("", script).fields });
    expect(output).toContain(message);
    expect(output).not.toContain("hunter2");
  });

  test("a missing one fails at once", async () => {
    const exec = { apiVersion, command: "no-such-plugin", args: null, env: null };
    expect(await failsEarly({ ...(await mockApi()).connection, token: null, exec })).toContain(
      '"no-such-plugin" is not installed',
    );
  });
});

describe("proxies", () => {
  async function privateApi() {
    const api = await mockApi(readyNode(), { names: ["api.invalid"] });
    return { ...api.connection, host: `https://api.invalid:${api.port}` };
  }

  test("proxyUrl and HTTPS_PROXY reach a name that only the proxy knows", async () => {
    const [connection, proxy] = [
      await privateApi(),
      afterTest(await ConnectProxy.start({ credentials: "me:p@ssword" })),
    ];
    const url = proxy.url.replace("//", "//me:p%40ssword@");
    await passes({ ...connection, proxyUrl: url });
    await passes(connection, { env: { HTTPS_PROXY: url } });
    expect(proxy.tunnels).toEqual(Array(2).fill(new URL(connection.host).host));
    expect(await failsEarly({ ...connection, proxyUrl: proxy.url })).toContain("asks for valid credentials (407)");
  });

  test("a proxy's 502 is the proxy's, and is tried again", async () => {
    const proxy = afterTest(await ConnectProxy.start());
    const output = await timesOut({
      host: `https://127.0.0.1:${await freePort()}`,
      proxyUrl: proxy.url,
      token: { env: "TOKEN" },
    });
    expect(output).toMatch(/the proxy 127.0.0.1:\d+ answered 502/);
  });

  test("a SOCKS proxy resolves the name itself", async () => {
    const names: string[] = [];
    const server = createServer((socket) =>
      socket.once("data", () => {
        socket.write(Buffer.from([5, 0]));
        socket.once("data", (request) => {
          names.push(request.subarray(5, -2).toString());
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          splice(socket, connect(request.readUInt16BE(request.length - 2), "127.0.0.1"));
        });
      }),
    );
    const { port, close } = await listen(server);
    afterTest({ stop: close });
    await passes({ ...(await privateApi()), proxyUrl: `socks5://127.0.0.1:${port}` });
    expect(names).toEqual(["api.invalid"]);
  });

  test.each([
    ["api.example.com", "", true],
    ["api.example.com", "*", false],
    ["api.example.com", "other.org, EXAMPLE.com", false],
    ["api.example.com", "ample.com", true],
    ["api.example.com", "*.example.com", false],
    ["example.com", ".example.com", true],
    ["api.example.com:6443", "example.com:443", true],
    ["api.example.com", "example.com:443", false],
    ["10.1.2.3", "10.0.0.0/8", false],
    ["10.1.2.3", "10.1.2.30,.3,", true],
    ["[fd00::1]:6443", "fd00::/8", false],
    ["[fd00::1]:6443", "[fd00::1]:6443", false],
    ["127.0.0.2", "", false],
    ["localhost", "", false],
  ])("%s with NO_PROXY=%s is proxied: %s", (host, list, proxied) => {
    const proxy = proxyFromEnvironment(new URL(`https://${host}`), { https_proxy: "proxy:3128", NO_PROXY: list });
    expect(proxy?.href).toBe(proxied ? "http://proxy:3128/" : undefined);
  });
});
