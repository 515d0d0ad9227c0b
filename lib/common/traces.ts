/**
 * CDKTF prints a stack trace for each token that it creates, and every binding creates many. Under ts-node or tsx that
 * also parses the binding's source map. Inside the library such a trace would tell a user nothing, so `work` gets none.
 */
export function untraced<T>(work: () => T): T {
  const format = Error.prepareStackTrace as typeof Error.prepareStackTrace | undefined;
  Error.prepareStackTrace = (target: Error, frames: NodeJS.CallSite[]): unknown => {
    // CDKTF captures onto a plain object. Real errors keep their traces.
    if (Object.getPrototypeOf(target) === Object.prototype) return "";
    return format ? format(target, frames) : [String(target), ...frames].join("\n    at ");
  };
  try {
    return work();
  } finally {
    Error.prepareStackTrace = format!;
  }
}
