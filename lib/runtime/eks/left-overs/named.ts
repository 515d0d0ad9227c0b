/** Left-overs that are known by their description or name. */
import { DEPLOYMENT_DESCRIPTION } from "../../../protocol/eks-input";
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
  deletion: "iam delete-role --role-name",
  async list(cli, { id }) {
    const { Roles } = await cli.call<{ Roles: { RoleName: string; Description?: string }[] }>("iam", "list-roles", {});
    return Roles.filter((role) => isMarked(role, id)).map((role) => role.RoleName);
  },
  confirm: (cli, RoleName) => cli.call("iam", "get-role", { RoleName }).then(() => true),
};

const rules: Kind = {
  noun: "rule",
  deletion: "events delete-rule --name",
  async list(cli, { id }) {
    const { Rules } = await cli.call<{ Rules: { Name: string; Description?: string }[] }>("events", "list-rules", {});
    return Rules.filter((rule) => isMarked(rule, id)).map((rule) => rule.Name);
  },
  confirm: (cli, Name) => cli.call("events", "describe-rule", { Name }).then(() => true),
};

const queues: Kind = {
  noun: "queue",
  deletion: "sqs delete-queue --queue-url",
  async list(cli, { id }) {
    // Without a page size, SQS stops at the first thousand.
    const all = await cli.call<{ QueueUrls?: string[] }>("sqs", "list-queues", {}, ["--page-size", "1000"]);
    return (all.QueueUrls ?? []).filter((url) => generatedName(id).test(url));
  },
  confirm: (cli, QueueUrl) =>
    cli.call("sqs", "get-queue-attributes", { QueueUrl, AttributeNames: ["QueueArn"] }).then(() => true),
};

const templates: Kind = {
  noun: "launch template",
  deletion: "ec2 delete-launch-template --launch-template-id",
  async list(cli, { id }) {
    type Answer = { LaunchTemplates: { LaunchTemplateName: string; LaunchTemplateId: string }[] };
    const { LaunchTemplates } = await cli.call<Answer>("ec2", "describe-launch-templates", {});
    const marked = LaunchTemplates.filter((template) => generatedName(id).test(template.LaunchTemplateName));
    return marked.map((template) => template.LaunchTemplateId);
  },
  confirm: (cli, id) => cli.call("ec2", "describe-launch-templates", { LaunchTemplateIds: [id] }).then(() => true),
};

export const NAMED_KINDS: readonly Kind[] = [roles, rules, queues, templates];
