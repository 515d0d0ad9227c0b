import { listen, ownPortAt } from "../../lib/rehearsal/sandbox/support/network";
import { createProxy, refuse } from "../../lib/rehearsal/sandbox/support/proxy";

interface ConnectProxyOptions {
  /** `user:password` that clients must present. */
  readonly credentials?: string;
}

/** An HTTP CONNECT proxy. Every host name leads to loopback, so a made-up name is reachable only through it. */
export class ConnectProxy {
  static async start({ credentials }: ConnectProxyOptions = {}): Promise<ConnectProxy> {
    const tunnels: string[] = [];
    const server = createProxy((target, offered) => {
      if (credentials && offered !== credentials) refuse(407, "Proxy Authentication Required");
      tunnels.push(target);
      return ownPortAt(target.replace(/.*:/, "127.0.0.1:")) ?? refuse(502, "Bad Gateway");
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
