import type { BaseInput, ConnectionInput, Diagnosis } from "../protocol/input";
import { checkAuthorities } from "./connection/certificates";
import { Absent } from "./connection/files";
import type { Context } from "./connection/kubeconfig";
import { parseProxy } from "./connection/proxy";
import { contextCa, loadContext, normalizeHost, ownCa } from "./connection/resolve";
import { authenticatorOf } from "./connection/user";
import { Failure } from "./errors";
import { redact } from "./output";

/** The mistakes that show without a connection. It runs no plugin. */
export async function diagnose(connection: ConnectionInput): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  const attempt = async <T>(check: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (!(error instanceof Absent)) found.push({ problem: redact(error.problem), remedy: error.remedy });
      return undefined;
    }
  };
  const { kubeconfig } = connection;
  const context: Context | undefined = kubeconfig && (await attempt(() => loadContext(kubeconfig)));
  const host = connection.host || context?.cluster.server;
  const proxy = connection.proxyUrl || context?.cluster["proxy-url"];
  await attempt(() => host && normalizeHost(host));
  await attempt(() => proxy && parseProxy(proxy, "The proxy setting"));
  await attempt(() => {
    const ca = ownCa(connection) ?? (context && contextCa(context));
    return ca === undefined || checkAuthorities(ca);
  });
  await attempt(() => authenticatorOf(connection, context, undefined));
  return found;
}

export async function run({ connection }: BaseInput): Promise<void> {
  process.stdout.write(`${JSON.stringify(await diagnose(connection))}\n`);
}
