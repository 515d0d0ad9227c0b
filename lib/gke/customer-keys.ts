import type { ContainerClusterConfig } from "@cdktf/provider-google/lib/container-cluster";
import { KmsCryptoKeyIamMember } from "@cdktf/provider-google/lib/kms-crypto-key-iam-member";
import { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { beforeWiring } from "../model/late";
import { findProvider } from "../terraform/cloud-provider";
import { keepFirstInput, requireAfterPlan } from "../terraform/conditions";
import { latch } from "../terraform/latch";
import { addLifecycle } from "../terraform/lifecycle";
import { isAtLeast, versionConstraintOf } from "../terraform/version-constraint";
import { TerraformData } from "../terraform/terraform-data";
import { raw, text } from "../terraform/text";
import { checkPattern, describe, fail, isKnown, requireKnown } from "../util/errors";
import { regionOf } from "./names";

/** Cloud KMS keys of your own, each as `projects/…/locations/…/keyRings/…/cryptoKeys/…`. */
export interface GkeCustomerKeys {
  /**
   * Encrypts Secrets in etcd. It must be in the cluster's region. Removing it has GKE decrypt them. Adding it to a
   * running cluster needs google 7.30 or later. With another key, GKE encrypts them anew before the old key's role is
   * revoked.
   * @default - only Google's own encryption
   */
  readonly secretsKeyId?: string;
  /**
   * Encrypts the nodes' boot disks. Changing it replaces every pool, and with `autopilot` or `nodeAutoProvisioning` the
   * cluster.
   * @default - only Google's own encryption
   */
  readonly diskKeyId?: string;
  /**
   * Turn it off if Google's service agents have their role on the keys already. On a deployed cluster, turning it off
   * removes the roles that were granted here.
   * @default true
   */
  readonly assignRoles?: boolean;
}

/** @internal */
interface KeyUser {
  readonly name: string;
  readonly location: string;
  readonly projectNumber: () => string;
  readonly provider?: TerraformProvider;
  /** An agent exists once its API is enabled. */
  readonly dependsOn: TerraformResource[];
}

const AGENTS = { secretsKeyId: "container-engine-robot", diskKeyId: "compute-system" };

/** @internal Lets Google's service agents use the keys. The cluster must depend on the result. */
export function grantKeys(scope: Construct, keys: GkeCustomerKeys, user: KeyUser): TerraformResource[] {
  const { name, location, provider, dependsOn } = user;
  checkKeys(scope, keys, location);
  return (["secretsKeyId", "diskKeyId"] as const).flatMap((prop) => {
    const cryptoKeyId = keys[prop];
    if (cryptoKeyId === undefined || keys.assignRoles === false) return [];
    const grant = new KmsCryptoKeyIamMember(scope, `key-${AGENTS[prop]}`, {
      cryptoKeyId,
      role: "roles/cloudkms.cryptoKeyEncrypterDecrypter",
      member: `serviceAccount:service-${user.projectNumber()}@${AGENTS[prop]}.iam.gserviceaccount.com`,
      // An agent serves the whole project. A condition that always holds makes this binding the cluster's own, so that
      // a destroy does not take the key from other clusters.
      condition: {
        title: `gke-${location}-${name}`,
        expression: 'request.time > timestamp("2000-01-01T00:00:00Z")',
        // A successor with the same key, member and condition would be the same binding, and go with its predecessor.
        description: `Granted at ${raw("plantimestamp()")}`,
      },
      provider,
      dependsOn,
    });
    // GKE needs the old key to move to a new one, or to none. This has its role revoked after the cluster's update.
    return addLifecycle(grant, { createBeforeDestroy: true, ignoreChanges: ["condition[0].description"] });
  });
}

/** @internal */
export function secretsEncryption({ secretsKeyId }: GkeCustomerKeys): ContainerClusterConfig["databaseEncryption"] {
  return { state: secretsKeyId === undefined ? "DECRYPTED" : "ENCRYPTED", keyName: secretsKeyId };
}

/**
 * GKE reports "ALL_OBJECTS_ENCRYPTION_ENABLED" for "ENCRYPTED", which older providers would set back in every deploy.
 * With the state ignored they can still change the key and decrypt, but not encrypt a running cluster.
 * @internal
 */
export function acceptEncryptionState(scope: Construct, resource: TerraformResource, alias?: string): void {
  beforeWiring(scope, () => {
    const constraint = versionConstraintOf(findProvider(scope, "google", alias));
    if (isAtLeast(constraint, 7, 30)) return;
    addLifecycle(resource, { ignoreChanges: ["database_encryption[0].state"] });
    requireAfterPlan(
      resource,
      scope,
      raw('!contains(self.database_encryption[*].state, "DECRYPTED")'),
      `Encrypting the Secrets of a running cluster needs google 7.30 or later, but the stack asks for "${constraint}".`,
      'Call stack.addOverride("terraform.required_providers.google.version", "~> 7.30").',
    );
  });
}

/** @internal Without the prop the provider would leave the Secrets encrypted, while the key's role is revoked. */
export function keepSecretsReadable(scope: Construct, resource: TerraformResource, keys?: GkeCustomerKeys): void {
  const refusal = describe(
    scope,
    "customerKeys was removed, but the cluster's Secrets are still encrypted with that key.",
    "Put it back, or deploy once with customerKeys: {} to decrypt them.",
  );
  latch(scope, "secrets-key", { on: keys && keys.secretsKeyId !== undefined, resource, refusal });
}

/** @internal Pools of another stack are replaced only after this one has revoked the role on their disks' key. */
export function keepDisksReadable(scope: Construct, resource: TerraformResource, keys: GkeCustomerKeys = {}): void {
  const problem =
    "customerKeys.diskKeyId has changed, and the nodes would lose their key before their own stack replaces them.";
  const remedy =
    "Give Compute Engine's service agent its role on your keys yourself, and set customerKeys.assignRoles: false.";
  const isGranted = keys.assignRoles === false ? false : keys.diskKeyId !== undefined || undefined;
  latch(scope, "disk-key", { on: isGranted, resource, refusal: describe(scope, problem, remedy) });
  if (!isGranted) return;
  keepFirstInput(new TerraformData(scope, "first-disk-key", { input: text(keys.diskKeyId!) }), scope, problem, remedy);
}

function checkKeys(scope: Construct, keys: GkeCustomerKeys, location: string): void {
  requireKnown(scope, "customerKeys", keys);
  requireKnown(scope, "customerKeys.assignRoles", keys.assignRoles);
  const form = "projects/…/locations/…/keyRings/…/cryptoKeys/…";
  const pattern = new RegExp(`^${form.replaceAll("…", "[^/]+")}$`);
  for (const prop of ["secretsKeyId", "diskKeyId"] as const) {
    checkPattern(scope, `customerKeys.${prop}`, keys[prop], pattern, `a key's ID, with no version: ${form}`);
  }
  const keyLocation = isKnown(keys.secretsKeyId) ? keys.secretsKeyId.split("/")[3] : undefined;
  if (keyLocation && isKnown(location) && keyLocation !== regionOf(location)) {
    const problem = `customerKeys.secretsKeyId is in ${keyLocation}, but the cluster is in ${location}.`;
    fail(scope, problem, `Use a key ring in ${regionOf(location)}.`);
  }
}
