/** What instance types and image types say about each other. */
import { IConstruct } from "constructs";
import { checkPattern, fail, isKnown } from "../util/errors";

const AMI_TYPE = /^((AL2|AL2023|BOTTLEROCKET)_(x86_64|ARM_64)(_[A-Z]+)*|WINDOWS_(CORE|FULL)_\d{4}_x86_64|CUSTOM)$/;
const FIRST_MINOR_WITHOUT_AL2 = 33;

/** Graviton families have a "g" after their generation: m7g, c6gn, g5g. The first, a1, does not. */
function isArm(instanceType: string): boolean {
  return /^(a1|[a-z]+\d+g[a-z]*(-flex)?)\./.test(instanceType);
}

function knownTypes(instanceTypes: string[] | undefined): string[] {
  return isKnown(instanceTypes) ? instanceTypes.filter(isKnown) : [];
}

/** The first type that is not built on the Nitro System. AWS adds no more such families. */
export function findXen(instanceTypes: string[] | undefined): string | undefined {
  const xen = /^(t[12]|m[1-4]|c[134]|r[34]|i[23]|d2|h1|p[23]|g3s?|x1e?|f1)\.(?!metal)/;
  return knownTypes(instanceTypes).find((type) => xen.test(type));
}

export function defaultAmiType(instanceTypes: string[] | undefined): string {
  const types = knownTypes(instanceTypes);
  const all = (test: (type: string) => boolean): boolean => types.length > 0 && types.every(test);
  // g4ad has AMD GPUs.
  const flavour = all((type) => /^[gp]r?\d(?!ad)/.test(type))
    ? "NVIDIA"
    : all((type) => /^(inf|trn)\d/.test(type))
      ? "NEURON"
      : "STANDARD";
  return `AL2023_${all(isArm) ? "ARM_64" : "x86_64"}_${flavour}`;
}

/** The disk that holds images and logs comes first. */
export function diskDevices(amiType: string): string[] {
  if (amiType.startsWith("BOTTLEROCKET")) return ["/dev/xvdb", "/dev/xvda"];
  return [amiType.startsWith("WINDOWS") ? "/dev/sda1" : "/dev/xvda"];
}

function minorOf(version: string): number {
  return isKnown(version) ? Number(version.split(".")[1]) : NaN;
}

export function checkNotNewer(scope: IConstruct, version: string, clusterVersion: string): void {
  if (minorOf(version) > minorOf(clusterVersion)) {
    fail(scope, `version ${version} is newer than the cluster's ${clusterVersion}.`, "Upgrade the cluster first.");
  }
}

export function checkVersion(scope: IConstruct, version: string | undefined): void {
  checkPattern(scope, "version", version, /^1\.[1-9]\d$/, 'a string with the major and minor version, such as "1.35"');
}

export function checkMachine(
  scope: IConstruct,
  instanceTypes: string[] | undefined,
  amiType: string,
  version: string,
): void {
  const types = knownTypes(instanceTypes);
  for (const type of types) {
    checkPattern(
      scope,
      "An item of instanceTypes",
      type,
      /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/,
      'a type such as "m7i.large"',
    );
  }
  const [arm, x86] = [types.find(isArm), types.find((type) => !isArm(type))];
  if (arm && x86) fail(scope, `instanceTypes mixes ARM (${arm}) and x86 (${x86}).`, "Make a node group for each.");

  checkPattern(scope, "amiType", amiType, AMI_TYPE, 'a type such as "AL2023_x86_64_STANDARD" or "BOTTLEROCKET_ARM_64"');
  if (!isKnown(amiType) || amiType === "CUSTOM") return;
  const misfit = amiType.includes("ARM_64") ? x86 : arm;
  if (misfit) {
    fail(scope, `amiType "${amiType}" does not run on ${misfit}.`, `Use an ${arm ? "ARM_64" : "x86_64"} image type.`);
  }
  if (amiType.startsWith("AL2_") && minorOf(version) >= FIRST_MINOR_WITHOUT_AL2) {
    fail(
      scope,
      `amiType is "${amiType}", but Kubernetes ${version} has no Amazon Linux 2 image.`,
      "Use AL2023 or Bottlerocket.",
    );
  }
}
