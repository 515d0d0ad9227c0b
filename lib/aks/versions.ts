import { IConstruct } from "constructs";
import { checkPattern, fail, isKnown } from "../util/errors";
import { AksUpgradeChannel } from "./operation-options";

export interface VersionPolicy {
  readonly version?: string;
  readonly upgradeChannel?: AksUpgradeChannel;
}

const MAX_SKEW = 3;

/** A channel moves the version in Azure, and the next deploy would then ask for a downgrade. */
export function checkVersion(scope: IConstruct, version: string | undefined, channel?: AksUpgradeChannel): void {
  checkPattern(scope, "version", version, /^1\.\d+(\.\d+)?$/, 'a version such as "1.35" or "1.35.1"');
  if (!isKnown(version)) return;
  const problem = `version is "${version}", but upgradeChannel "${channel}" moves it.`;
  if (channel === AksUpgradeChannel.STABLE || channel === AksUpgradeChannel.RAPID) {
    fail(scope, problem, "Leave version out, or use the PATCH channel.");
  }
  const [major, minor, patch] = version.split(".");
  if (channel === AksUpgradeChannel.PATCH && patch) fail(scope, problem, `Use "${major}.${minor}".`);
}

export function checkPoolVersion(scope: IConstruct, version: string | undefined, cluster: VersionPolicy): void {
  checkVersion(scope, version, cluster.upgradeChannel);
  if (!isKnown(version) || !isKnown(cluster.version)) return;
  const [[, minor, patch], [, planeMinor, planePatch]] = [version, cluster.version].map((v) =>
    v.split(".").map(Number),
  );
  if (minor > planeMinor || (minor === planeMinor && patch > planePatch)) {
    const problem = `The pool's version (${version}) is ahead of the control plane's (${cluster.version}).`;
    fail(scope, problem, "Raise the cluster's version too: the control plane is upgraded first.");
  }
  if (planeMinor - minor > MAX_SKEW) {
    const problem = `The pool's version (${version}) is too far behind the control plane's (${cluster.version}).`;
    fail(scope, problem, `Use 1.${planeMinor - MAX_SKEW} or later.`);
  }
}
