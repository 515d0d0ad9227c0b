/** The build wraps each `require` of a peer dependency in `loadPeer`. This file must load without any of them. */
import { readFileSync } from "node:fs";
import { join } from "node:path";

interface PackageManifest {
  readonly name: string;
  readonly peerDependencies: Record<string, string>;
}

export function loadPeer<T>(load: () => T): T {
  try {
    return load();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "MODULE_NOT_FOUND") throw error;
    const manifest = JSON.parse(readFileSync(join(__dirname, "../../package.json"), "utf8")) as PackageManifest;
    const advice = explainMissing(message, manifest, isInstalled);
    throw advice ? Object.assign(new Error(advice), { code }) : error;
  }
}

/** Undefined unless Node's message is about a peer dependency. */
export function explainMissing(
  message: string,
  { name, peerDependencies }: PackageManifest,
  installed: (name: string) => boolean,
): string | undefined {
  const [, module, peer] = /^Cannot find module '(((?:@[^/']+\/)?[^/']+)[^']*)'/.exec(message) ?? [];
  if (!Object.hasOwn(peerDependencies, peer)) return undefined;
  const problem = installed(peer) ? `${module}, which the installed ${peer} lacks` : `${peer}, which is not installed`;
  const advice = `${name} needs ${problem}. Run: npm install "${peer}@${peerDependencies[peer]}"`;
  const other = name.startsWith("cdktn") ? "cdktf" : "cdktn";
  if (!installed(other)) return advice;
  return `${advice}\nIf your app imports from "${other}", use the package ${other}-kube-lifecycle in place of this one.`;
}

function isInstalled(name: string): boolean {
  try {
    return !!require.resolve(name);
  } catch {
    return false;
  }
}
