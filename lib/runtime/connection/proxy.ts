import { BlockList, isIP } from "node:net";
import { Failure } from "../errors";
import { conceal } from "../output";

export const hostnameOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");
const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

function inRange(address: string, range: string): boolean {
  const [base, bits = isIP(base) === 6 ? "128" : "32"] = range.split("/");
  try {
    const list = new BlockList();
    list.addSubnet(base, Number(bits || NaN), family(base));
    return list.check(address, family(address));
  } catch {
    return false;
  }
}

/** Go's rules: `*`, a CIDR, an address, `example.com` with its subdomains or `.example.com` without itself, and a port. */
function exempts(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = hostnameOf(server);
  const [, name = entry, port] = /^\[(.*)\](?::(\d+))?$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (server.port || (server.protocol === "https:" ? "443" : "80"))) return false;
  if (isIP(host)) return inRange(host, name);
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : domain !== "" && `.${host}`.endsWith(`.${domain}`);
}

export function parseProxy(text: string, source: string): URL {
  const full = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (!url?.hostname || !["http:", "https:", "socks5:", "socks5h:"].includes(url.protocol)) {
    // The value may hold a password.
    throw new Failure(
      `${source} is not the URL of a proxy.`,
      "Use http://, https:// or socks5://, then host and port.",
    );
  }
  conceal(url.password);
  return url;
}

/** The proxy that client-go, and so each provider, takes from the environment. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = env[name] || env[name.toLowerCase()];
  const host = hostnameOf(server);
  const loopback = host === "localhost" || (isIP(host) !== 0 && (inRange(host, "127.0.0.0/8") || host === "::1"));
  const exempt = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  if (!proxy || loopback || exempt.some((entry) => exempts(entry.trim(), server))) return undefined;
  return parseProxy(proxy, name);
}
