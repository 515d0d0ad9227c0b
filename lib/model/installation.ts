import type { Release } from "@cdktf/provider-helm/lib/release";
import { IConstruct } from "constructs";
import { DeclaredRelease } from "../protocol/release-input";

/** What a chart or a manifest has recorded about one of its releases. */
export interface Installation {
  /** The `HelmChart` or `Manifest`. */
  readonly owner: IConstruct;
  readonly resource: Release;
  /** Its values as plain data and tokens, before they were turned into text. */
  readonly values: unknown;
  /** The release's attributes as they were made from those. */
  readonly encoded: unknown;
  /** A manifest's objects, as far as synth knows them. Undefined for a chart. */
  readonly objects?: DeclaredObject[];
  /** Stands for a manifest's objects that only Terraform knows. */
  readonly deferred?: string;
  /** Where a chart comes from, as the user wrote it. */
  readonly source?: string;
  /** The chart is in a repository, and the user has named no version. */
  readonly floating?: boolean;
  readonly options: Pick<DeclaredRelease, "adopt" | "deleteAdopted" | "recreate" | "upgradeCrds" | "uninferred">;
}

/** Any part may be a token, or hidden in one. */
export interface DeclaredObject {
  readonly group?: string;
  readonly kind?: string;
  /** The release's, unless it names one. */
  readonly namespace: string;
  readonly name?: string;
  /** For a CRD of objects that have no namespace: their `group/kind`. */
  readonly definesClusterKind?: string;
}

const installations = new WeakMap<IConstruct, Installation>();

export function recordInstallation(installation: Installation): void {
  installations.set(installation.resource, installation);
}

export function installationOf(member: IConstruct): Installation | undefined {
  return installations.get(member);
}
