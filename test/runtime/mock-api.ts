import { writeFileSync, mkdirSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import { dirname, join } from "node:path";
import type { TLSSocket } from "node:tls";
import { Authority } from "../../lib/rehearsal/sandbox/support/authority";
import { listen, readBody, sendJson } from "../../lib/rehearsal/sandbox/support/network";
import { startProcess, tempDir } from "../../lib/rehearsal/sandbox/support/process";

export const PROGRAM = join(__dirname, "../../dist/program/kube-lifecycle.cjs");
export const TOKEN = "the-good-token";
export const authority = new Authority();
export const base64 = (text: string) => Buffer.from(text).toString("base64");

export interface Call {
  method: string;
  path: string;
  query: Record<string, string>;
  headers: IncomingMessage["headers"];
  body: any;
  /** The common name of a client certificate that verified. */
  user?: string;
}

export class Status {
  constructor(
    readonly code: number,
    readonly message = "refused",
    readonly reason = "",
  ) {}
}

type Answer = object | ((call: Call, response: ServerResponse) => unknown);

const cleanups: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

export function afterTest<T extends { stop(): unknown }>(thing: T): T {
  cleanups.push(() => thing.stop());
  return thing;
}

/** An API server that knows only the paths it is given. A function that returns nothing has answered by itself. */
export async function mockApi(
  routes: Record<string, Answer> = {},
  { names = ["127.0.0.1"], ca = authority, port = 0 } = {},
) {
  const { certificate: cert, key } = ca.serverCertificate(names);
  const api = { routes, calls: [] as Call[], tokens: [TOKEN], host: "", port: 0, connection: {} as any };
  const options = { cert, key, ca: ca.certificate, requestCert: true, rejectUnauthorized: false };
  const server = createServer(options, async (request, response) => {
    const url = new URL(request.url!, "https://mock");
    const socket = request.socket as TLSSocket;
    const call: Call = {
      method: request.method!,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: request.headers,
      body: JSON.parse((await readBody(request)) || "null"),
      user: socket.authorized ? (socket.getPeerCertificate().subject?.CN as string) : undefined,
    };
    api.calls.push(call);
    const known = call.user || api.tokens.some((token) => call.headers.authorization === `Bearer ${token}`);
    const route = known
      ? (routes[call.path] ?? new Status(404, "not found", "NotFound"))
      : new Status(401, "Unauthorized");
    const answer = typeof route === "function" ? await route(call, response) : route;
    if (answer instanceof Status) sendJson(response, answer.code, { kind: "Status", ...answer });
    else if (answer) sendJson(response, 200, answer);
  });
  const listener = await listen(server, port);
  cleanups.push(listener.close);
  api.port = listener.port;
  api.host = `https://127.0.0.1:${api.port}`;
  api.connection = { host: api.host, caCertificate: ca.certificate, token: { env: "TOKEN" } };
  return api;
}

/** Gives each answer once, and the last from then on. */
export function inTurn(...answers: Answer[]): Answer {
  return (call, response) => {
    const answer = answers.length > 1 ? answers.shift()! : answers[0];
    return typeof answer === "function" ? answer(call, response) : answer;
  };
}

export function node(name: string, ready = "True", more: object = {}) {
  return { metadata: { name }, status: { conditions: [{ type: "Ready", status: ready, ...more }] } };
}

export const ONE_NODE = { type: "nodes", group: "general", labels: {}, minimum: 1 };
export const readyNode = () => ({ "/api/v1/nodes": { items: [node("a")] } });

export function scratch() {
  const { path, remove } = tempDir("runtime");
  cleanups.push(remove);
  const write = (name: string, content: string | Buffer) => {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content, { mode: 0o700 });
    return join(path, name);
  };
  return { path, write };
}

interface RunOptions {
  env?: Record<string, string>;
  timeoutSeconds?: number;
  checks?: object[];
  more?: object;
}

/** Starts the bundled program as Terraform does. */
export function start(
  command: string,
  connection: object,
  { env, timeoutSeconds = 120, checks = [ONE_NODE], more }: RunOptions = {},
) {
  const input = { version: 1, cluster: "app/own", subject: "nodes_ready", connection, timeoutSeconds, checks, ...more };
  const all = { PATH: dirname(process.execPath), TOKEN, KUBE_LIFECYCLE_INPUT: JSON.stringify(input), ...env };
  return afterTest(startProcess(process.execPath, [PROGRAM, command], { env: all }));
}

export async function run(command: string, connection: object, options?: RunOptions) {
  const child = start(command, connection, options);
  return { code: await child.exited, output: child.output, stdout: child.stdout };
}

export async function passes(connection: object, options?: RunOptions): Promise<string> {
  const result = await run("probe", connection, options);
  expect(result).toMatchObject({ code: 0, output: expect.stringContaining("nodes_ready passed") });
  return result.output;
}

/** Fails without waiting for its timeout. */
export async function failsEarly(connection: object, options?: RunOptions): Promise<string> {
  const { code, output } = await run("probe", connection, options);
  expect(output).not.toMatch(/timed out|Unexpected error/);
  expect(code).toBe(1);
  return output;
}

export async function timesOut(connection: object, options?: RunOptions): Promise<string> {
  const result = await run("probe", connection, { timeoutSeconds: 1, ...options });
  expect(result).toMatchObject({ code: 1, output: expect.stringContaining("timed out") });
  return result.output;
}
