import { IConstruct } from "constructs";
import { Cidr } from "../util/cidr";
import { checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { EksClusterOptions, EksClusterProps, EksLogType } from "./cluster-props";
import { checkVersion } from "./machine";
import { checkExistingNetwork, checkServiceCidr } from "./network-plan";
import { checkRoleArn } from "./node-group-options";

const RETENTION_DAYS = [
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];
const PLAIN = [
  "defaultAddons",
  "logTypes",
  "privateAccessCidrs",
  "publicEndpoint",
  "createKmsKey",
  "extendedSupport",
  "awsAuthConfigMap",
  "bootstrapSelfManagedAddons",
  "bootstrapClusterCreatorAdminPermissions",
] as const;
const MAX_PUBLIC_CIDRS = 40;

export function checkClusterOptions(scope: IConstruct, options: EksClusterOptions): void {
  const rule = "at most 100 letters, digits, hyphens and underscores, starting with a letter or digit";
  checkPattern(scope, "name", options.name ?? "", /^[A-Za-z0-9][-\w]{0,99}$/, rule);
  checkRoleArn(scope, "nodeRoleArn", options.nodeRoleArn);
  for (const prop of ["awsNode", "vpcCni", "identityType"] as const) requireKnown(scope, prop, options[prop]);
  if (options.vpcCni === false && options.awsNode) {
    fail(scope, "awsNode is set, but with vpcCni: false there is no aws-node.", "Leave out one of the two.");
  }
}

export function checkClusterProps(scope: IConstruct, props: EksClusterProps, vpcCidr: string | undefined): void {
  checkVersion(scope, props.version ?? "");
  checkRoleArn(scope, "clusterRoleArn", props.clusterRoleArn);
  for (const prop of PLAIN) requireKnown(scope, prop, props[prop]);
  if (props.existingNetwork) {
    if (props.network) fail(scope, "Both network and existingNetwork are given.", "Give only one.");
    checkExistingNetwork(scope, props.existingNetwork);
  }
  checkServiceCidr(scope, props.serviceCidr, Cidr.parse(scope, "the VPC's cidr", vpcCidr));
  checkEndpoint(scope, props);

  if (props.vpcCni === false && props.bootstrapSelfManagedAddons !== false) {
    fail(
      scope,
      "vpcCni is false, but EKS installs the VPC CNI unless bootstrapSelfManagedAddons is false too.",
      "Set it on a new cluster. On a deployed one, EKS cannot change it: see docs/eks.md on replacing the cluster.",
    );
  }
  if (props.kmsKeyArn && props.createKmsKey)
    fail(scope, "Both kmsKeyArn and createKmsKey are given.", "Give only one.");
  checkPattern(
    scope,
    "kmsKeyArn",
    props.kmsKeyArn,
    /^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/.+$/,
    "the ARN of a key, not an alias",
  );

  const unknownLog = props.logTypes?.find((type) => isKnown(type) && !Object.values(EksLogType).includes(type));
  if (unknownLog) fail(scope, `logTypes has "${unknownLog}".`, "Use an EksLogType.");
  if (isKnown(props.logRetentionDays) && !RETENTION_DAYS.includes(props.logRetentionDays)) {
    fail(
      scope,
      `logRetentionDays is ${props.logRetentionDays}.`,
      `Use one of ${RETENTION_DAYS.join(", ")}. 0 keeps logs for ever.`,
    );
  }
}

function checkEndpoint(
  scope: IConstruct,
  { publicEndpoint, publicAccessCidrs, privateAccessCidrs = [] }: EksClusterProps,
): void {
  if (publicEndpoint === false && publicAccessCidrs) {
    fail(
      scope,
      "publicAccessCidrs is given, but publicEndpoint is false.",
      "Use privateAccessCidrs for the private endpoint.",
    );
  }
  if (isKnown(publicAccessCidrs)) {
    if (publicAccessCidrs.length === 0 || publicAccessCidrs.length > MAX_PUBLIC_CIDRS) {
      const remedy = `Give 1 to ${MAX_PUBLIC_CIDRS}. To close the public endpoint, set publicEndpoint: false.`;
      fail(scope, `publicAccessCidrs has ${publicAccessCidrs.length} ranges.`, remedy);
    }
    publicAccessCidrs.forEach((cidr, index) => Cidr.parse(scope, `publicAccessCidrs[${index}]`, cidr));
  }
  privateAccessCidrs.forEach((cidr, index) => Cidr.parse(scope, `privateAccessCidrs[${index}]`, cidr));
}
