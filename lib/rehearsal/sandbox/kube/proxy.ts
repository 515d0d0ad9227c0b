import { createServer } from "node:http";
import { connect, type Socket } from "node:net";
import { listen, splice } from "../support/network";

interface ConnectProxyOptions {
  /** `user:password` that clients must present. */
  readonly credentials?: string;
}

/** An HTTP CONNECT proxy. Every host name leads to loopback, so a made-up name is reachable only through it. */
export class ConnectProxy {
  static async start({ credentials }: ConnectProxyOptions = {}): Promise<ConnectProxy> {
    const tunnels: string[] = [];
    const expected = credentials && `Basic ${Buffer.from(credentials).toString("base64")}`;
    const server = createServer((_, response) => response.writeHead(405).end());
    server.on("connect", ({ url = "", headers }, client: Socket, head) => {
      client.on("error", () => {});
      if (expected && headers["proxy-authorization"] !== expected) {
        return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
      }
      tunnels.push(url);
      const refuse = () => client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
      const upstream = connect(Number(url.split(":").at(-1)), "127.0.0.1", () => {
        client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
        upstream.off("error", refuse).write(head);
        splice(client, upstream);
      }).on("error", refuse);
    });
    const { port, close } = await listen(server);
    return new ConnectProxy(`http://127.0.0.1:${port}`, tunnels, close);
  }

  private constructor(
    readonly url: string,
    /** The `host:port` of each tunnel asked for. */
    readonly tunnels: string[],
    readonly stop: () => Promise<void>,
  ) {}
}
