/** Left-overs that are known by their description or name. */
import { DEPLOYMENT_DESCRIPTION } from "../../../protocol/eks-input";
import { type Aws, AwsRefusal } from "../aws-cli";
import type { Tags } from "../sweep-owners";
import type { Kind } from "./kind";

/** Ends in Terraform's own suffix, so that a copy which somebody named after it does not count. */
function generatedName(id: string): RegExp {
  return new RegExp(`-${id.slice(0, 13)}-[0-9a-f]{26}$`);
}

function isMarked({ Description }: { Description?: string }, id: string): boolean {
  return Description === DEPLOYMENT_DESCRIPTION + id;
}

const roles: Kind = {
  noun: "role",
  async list(cli, { id }) {
    const { Roles } = await cli.call<{ Roles: { RoleName: string; Description?: string }[] }>("iam", "list-roles", {});
    return Roles.filter((role) => isMarked(role, id)).map((role) => role.RoleName);
  },
  async isUsed(cli, RoleName) {
    type Answer = { Role: { RoleLastUsed?: { LastUsedDate?: string } } };
    const { Role } = await cli.call<Answer>("iam", "get-role", { RoleName });
    const has = async (operation: string, field: string): Promise<boolean> =>
      (await cli.call<Record<string, unknown[]>>("iam", operation, { RoleName }))[field].length > 0;
    return (
      !!Role.RoleLastUsed?.LastUsedDate ||
      (await has("list-attached-role-policies", "AttachedPolicies")) ||
      (await has("list-role-policies", "PolicyNames")) ||
      (await has("list-instance-profiles-for-role", "InstanceProfiles"))
    );
  },
  tagsOf: async (cli, RoleName) =>
    (await cli.call<{ Role: { Tags?: Tags } }>("iam", "get-role", { RoleName })).Role.Tags,
  remove: (cli, RoleName) => cli.call("iam", "delete-role", { RoleName }),
};

const rules: Kind = {
  noun: "rule",
  async list(cli, { id }) {
    const { Rules } = await cli.call<{ Rules: { Name: string; Description?: string }[] }>("events", "list-rules", {});
    return Rules.filter((rule) => isMarked(rule, id)).map((rule) => rule.Name);
  },
  async isUsed(cli, Rule) {
    return (await cli.call<{ Targets: unknown[] }>("events", "list-targets-by-rule", { Rule })).Targets.length > 0;
  },
  async tagsOf(cli, Name) {
    const { Arn: ResourceARN } = await cli.call<{ Arn: string }>("events", "describe-rule", { Name });
    return (await cli.call<{ Tags?: Tags }>("events", "list-tags-for-resource", { ResourceARN })).Tags;
  },
  remove: (cli, Name) => cli.call("events", "delete-rule", { Name }),
};

const queues: Kind = {
  noun: "queue",
  async list(cli, { id }) {
    // Without a page size, SQS stops at the first thousand.
    const all = await cli.call<{ QueueUrls?: string[] }>("sqs", "list-queues", {}, ["--page-size", "1000"]);
    return (all.QueueUrls ?? []).filter((url) => generatedName(id).test(url));
  },
  async isUsed(cli, QueueUrl) {
    const ask = { QueueUrl, AttributeNames: ["All"] };
    const { Attributes } = await cli.call<{ Attributes: Record<string, string> }>("sqs", "get-queue-attributes", ask);
    return Object.entries(Attributes).some(([name, value]) =>
      name === "Policy" ? !!value : name.startsWith("ApproximateNumberOfMessages") && Number(value) > 0,
    );
  },
  async tagsOf(cli, QueueUrl) {
    const { Tags = {} } = await cli.call<{ Tags?: Record<string, string> }>("sqs", "list-queue-tags", { QueueUrl });
    return Object.entries(Tags).map(([Key, Value]) => ({ Key, Value }));
  },
  remove: (cli, QueueUrl) => cli.call("sqs", "delete-queue", { QueueUrl }),
};

type Templates = {
  LaunchTemplates: { LaunchTemplateName: string; LaunchTemplateId: string; LatestVersionNumber: number; Tags?: Tags }[];
};

const templates: Kind = {
  noun: "launch template",
  async list(cli, { id }) {
    const { LaunchTemplates } = await cli.call<Templates>("ec2", "describe-launch-templates", {});
    return LaunchTemplates.map((template) => template.LaunchTemplateName).filter((name) =>
      generatedName(id).test(name),
    );
  },
  async isUsed(cli, name, { clusterName, firstClusterName = clusterName }) {
    const ask = { LaunchTemplateNames: [name] };
    const [template] = (await cli.call<Templates>("ec2", "describe-launch-templates", ask)).LaunchTemplates;
    // EC2 would delete it from under a node group that has been moved to another state.
    const inUse = [...new Set([clusterName, firstClusterName])].map((cluster) => templatesInUse(cli, cluster));
    return template.LatestVersionNumber > 1 || (await Promise.all(inUse)).flat().includes(template.LaunchTemplateId);
  },
  async tagsOf(cli, name) {
    const ask = { LaunchTemplateNames: [name] };
    return (await cli.call<Templates>("ec2", "describe-launch-templates", ask)).LaunchTemplates[0]?.Tags;
  },
  remove: (cli, LaunchTemplateName) => cli.call("ec2", "delete-launch-template", { LaunchTemplateName }),
};

async function templatesInUse(cli: Aws, clusterName: string): Promise<(string | undefined)[]> {
  const { nodegroups } = await cli
    .call<{ nodegroups: string[] }>("eks", "list-nodegroups", { clusterName })
    .catch((error: unknown) => {
      if (error instanceof AwsRefusal && error.code === "ResourceNotFoundException") return { nodegroups: [] };
      throw error;
    });
  type Answer = { nodegroup: { launchTemplate?: { id?: string } } };
  const groups = nodegroups.map((nodegroupName) =>
    cli.call<Answer>("eks", "describe-nodegroup", { clusterName, nodegroupName }),
  );
  return (await Promise.all(groups)).map(({ nodegroup }) => nodegroup.launchTemplate?.id);
}

export const NAMED_KINDS: readonly Kind[] = [roles, rules, queues, templates];
