import type { IEksCluster, PolicyStatement } from "../../eks/types";
import { actions, allow, equals, present } from "../support/policy";

const TAG = "ebs.csi.aws.com/cluster";
/** The tags that policies go by, which the driver may not rewrite. */
const GUARDED = [TAG, `${TAG}-name`, "kubernetes.io/created-for/pvc/name"];

/** It may use only the volumes and snapshots that have the driver's tag, in the cluster's region. */
export function ebsPolicy({ partition, region, accountId }: IEksCluster, kmsKeyArn?: string): PolicyStatement[] {
  const ec2 = `arn:${partition}:ec2:${region}`;
  const volumes = `${ec2}:${accountId}:volume/*`;
  const snapshots = `${ec2}:*:snapshot/*`;
  const isOurs = equals(`ec2:ResourceTag/${TAG}`, "true");
  const tagsAsOurs = equals(`aws:RequestTag/${TAG}`, "true");
  const creations = ["CopyVolumes", "CreateSnapshot", "CreateVolume"];
  const described = "AvailabilityZones Instances InstanceTypes Snapshots Volumes VolumesModifications VolumeStatus";

  const key = kmsKeyArn === undefined ? [] : [kmsKeyArn];
  return [
    allow(actions("ec2:Describe", described), ["*"]),
    // What is created has the tag in the request, and what it is created from has it already.
    allow(actions("ec2:", "CopyVolumes CreateVolume"), [volumes], tagsAsOurs),
    allow(["ec2:CreateSnapshot"], [snapshots], tagsAsOurs),
    allow(["ec2:CreateTags"], [volumes, snapshots], equals("ec2:CreateAction", ...creations)),
    allow(
      actions("ec2:", "AttachVolume CopyVolumes CreateSnapshot DeleteVolume DetachVolume ModifyVolume"),
      [volumes],
      isOurs,
    ),
    allow(actions("ec2:", "CreateVolume DeleteSnapshot EnableFastSnapshotRestores LockSnapshot"), [snapshots], isOurs),
    allow(actions("ec2:", "AttachVolume DetachVolume"), [`${ec2}:${accountId}:instance/*`]),
    allow(actions("ec2:", "CreateTags DeleteTags"), [volumes], isOurs, present("aws:TagKeys"), {
      "ForAllValues:StringNotEquals": { "aws:TagKeys": GUARDED },
    }),
    ...key.flatMap((arn) => [
      allow(actions("kms:", "Decrypt GenerateDataKeyWithoutPlaintext"), [arn]),
      allow(["kms:CreateGrant"], [arn], { Bool: { "kms:GrantIsForAWSResource": ["true"] } }),
    ]),
  ];
}
