import { createServer, request as forward } from "node:http";
import { connect, type Socket } from "node:net";
import { isOwnAddress, listen, type Listener, splice } from "../sandbox/support/network";
import type { Timeline } from "../sandbox/support/timeline";

/**
 * The proxy of every provider and step. It leads to the stand-ins of this process and nowhere else, not even to another
 * port of this machine. `resolve` gives the address of the stand-in behind a name.
 */
export async function startWall(
  timeline: Timeline,
  resolve: (target: string) => string | undefined,
): Promise<Listener> {
  const portOf = (target: string): number | undefined => {
    const known = resolve(target);
    if (isOwnAddress(known ?? target)) return Number((known ?? target).split(":")[1]);
    // A stand-in that is known and does not listen is a cluster that is not up.
    if (!known) timeline.record(`blocked ${target}`);
    return undefined;
  };
  const server = createServer((request, response) => {
    // The AWS provider puts the account's ID before the endpoint of S3 Control, which is no URL to Node.js.
    const [, target = "", path] = /^http:\/\/([^/]+)(.*)$/.exec(request.url!) ?? [];
    const port = portOf(target);
    if (!port) return void response.writeHead(403).end("The rehearsal lets nothing out of its sandbox.");
    const { method, headers } = request;
    const upstream = forward({ host: "127.0.0.1", port, path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(upstream.on("error", () => response.destroy()));
  });
  server.on("connect", ({ url = "" }, client: Socket) => {
    client.on("error", () => {});
    const port = portOf(url);
    if (!port)
      return void client.end(
        `HTTP/1.1 ${resolve(url) ? "502 The cluster is not up" : "403 Blocked by the rehearsal"}\r\n\r\n`,
      );
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(client, connect(port, "127.0.0.1"));
  });
  return listen(server);
}
