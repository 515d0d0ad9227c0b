import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";

export interface Listener {
  readonly port: number;
  /** Stops listening and cuts the open connections. */
  close(): Promise<void>;
}

const ownPorts = new Set<number>();

/** Whether a stand-in of this process listens there now. */
export function isOwnAddress(hostAndPort: string): boolean {
  return ownPorts.has(Number(/^127\.0\.0\.1:(\d+)$/.exec(hostAndPort)?.[1]));
}

/** Listens on loopback, by default on any free port. */
export async function listen(server: Server, port = 0): Promise<Listener> {
  await once(server.listen(port, "127.0.0.1"), "listening");
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const bound = (server.address() as AddressInfo).port;
  ownPorts.add(bound);
  return {
    port: bound,
    close: () =>
      new Promise((resolve) => {
        ownPorts.delete(bound);
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}

const handedOut = new Set<number>();

/** A port to bind later. It lies below the ephemeral range, so that no outgoing connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    try {
      await (await listen(createServer(), port)).close();
      return port;
    } catch (error: any) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

/** Joins two sockets, so that the end of one is the end of both. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ]) {
    from.setNoDelay().pipe(to);
    from.on("error", () => to.destroy()).on("close", () => to.destroySoon());
  }
}

export async function readBody(message: IncomingMessage): Promise<string> {
  let body = "";
  for await (const chunk of message.setEncoding("utf8")) body += chunk;
  return body;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** A request listener that answers a JSON body with one, and an error with 500. */
export function jsonHandler(answer: (body: any, request: IncomingMessage) => unknown) {
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    try {
      sendJson(response, 200, await answer(JSON.parse(await readBody(request)), request));
    } catch (error: any) {
      sendJson(response, 500, { message: error.message });
    }
  };
}
