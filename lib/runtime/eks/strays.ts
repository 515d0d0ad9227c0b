/** Deletes what a cancelled create call left. Only what has this deployment's random ID, and was never put to use. */
import type { EksStraysInput, StrayDescription } from "../../program/eks-input";
import { Failure } from "../errors";
import { log } from "../output";
import { Waiter } from "../wait";
import { AwsCli, AwsRefusal } from "./sweep-cli";

const DESCRIPTION: StrayDescription = "kube-lifecycle deployment ";
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
/** Lists go on showing what Terraform has just deleted. */
const GONE = /NoSuchEntity|NotFound|NonExistent|DoesNotExist/;

interface Kind {
  readonly noun: string;
  list(cli: AwsCli, id: string): Promise<string[]>;
  /** False if it shows a sign of use, and so stays. */
  remove(cli: AwsCli, name: string, clusterName: string): Promise<boolean>;
}

const roles: Kind = {
  noun: "role",
  async list(cli, id) {
    const { Roles } = await cli.call<{ Roles: { RoleName: string; Description?: string }[] }>("iam", "list-roles", {});
    return Roles.filter((role) => role.Description === DESCRIPTION + id).map((role) => role.RoleName);
  },
  async remove(cli, RoleName) {
    type Answer = { Role: { RoleLastUsed?: { LastUsedDate?: string } } };
    const { Role } = await cli.call<Answer>("iam", "get-role", { RoleName });
    if (Role.RoleLastUsed?.LastUsedDate) return false;
    try {
      await cli.call("iam", "delete-role", { RoleName });
      return true;
    } catch (error) {
      // IAM refuses a role that has a policy or an instance profile.
      if (error instanceof AwsRefusal && error.code === "DeleteConflict") return false;
      throw error;
    }
  },
};

const rules: Kind = {
  noun: "rule",
  async list(cli, id) {
    const { Rules } = await cli.call<{ Rules: { Name: string; Description?: string }[] }>("events", "list-rules", {});
    return Rules.filter((rule) => rule.Description === DESCRIPTION + id).map((rule) => rule.Name);
  },
  async remove(cli, Name) {
    const { Targets } = await cli.call<{ Targets: unknown[] }>("events", "list-targets-by-rule", { Rule: Name });
    if (Targets.length === 0) await cli.call("events", "delete-rule", { Name });
    return Targets.length === 0;
  },
};

const queues: Kind = {
  noun: "queue",
  async list(cli, id) {
    const { QueueUrls = [] } = await cli.call<{ QueueUrls?: string[] }>("sqs", "list-queues", {});
    return QueueUrls.filter((url) => url.includes(`-karpenter-${id.slice(0, 13)}-`));
  },
  async remove(cli, QueueUrl) {
    const ask = { QueueUrl, AttributeNames: ["All"] };
    const { Attributes } = await cli.call<{ Attributes: Record<string, string> }>("sqs", "get-queue-attributes", ask);
    const isUsed = ([name, value]: [string, string]): boolean =>
      name === "Policy" ? !!value : name.startsWith("ApproximateNumberOfMessages") && Number(value) > 0;
    if (Object.entries(Attributes).some(isUsed)) return false;
    await cli.call("sqs", "delete-queue", { QueueUrl });
    return true;
  },
};

const templates: Kind = {
  noun: "launch template",
  async list(cli, id) {
    type Answer = { LaunchTemplates: { LaunchTemplateName: string }[] };
    const { LaunchTemplates } = await cli.call<Answer>("ec2", "describe-launch-templates", {});
    const names = LaunchTemplates.map((template) => template.LaunchTemplateName);
    return names.filter((name) => name.startsWith("eks-") && name.includes(`-${id.slice(0, 13)}-`));
  },
  async remove(cli, LaunchTemplateName, clusterName) {
    type Answer = { LaunchTemplates: { LaunchTemplateId: string; LatestVersionNumber: number }[] };
    const ask = { LaunchTemplateNames: [LaunchTemplateName] };
    const [template] = (await cli.call<Answer>("ec2", "describe-launch-templates", ask)).LaunchTemplates;
    const { LaunchTemplateId, LatestVersionNumber } = template;
    // EC2 would delete it from under a node group that has been moved to another state.
    if (LatestVersionNumber > 1 || (await templatesInUse(cli, clusterName)).includes(LaunchTemplateId)) return false;
    await cli.call("ec2", "delete-launch-template", { LaunchTemplateId });
    return true;
  },
};

async function templatesInUse(cli: AwsCli, clusterName: string): Promise<(string | undefined)[]> {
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

async function sweep(kind: Kind, cli: AwsCli, { id, clusterName }: EksStraysInput, waiter: Waiter): Promise<void> {
  let names: string[] = [];
  try {
    names = await waiter.retry("AWS", () => kind.list(cli, id));
  } catch (error) {
    // Nothing is known to be lost, and few deployers may list every kind.
    if (!(error instanceof AwsRefusal && error.denied)) warn(`could not look for a stray ${kind.noun}.`, error);
  }
  for (const name of names) {
    try {
      const removed = await waiter.retry("AWS", () => kind.remove(cli, name, clusterName));
      const what = `the ${kind.noun} ${name}`;
      log(removed ? `Deleted ${what}, which had no state.` : `Warning: ${what} stays, because it has been put to use.`);
    } catch (error) {
      if (!(error instanceof AwsRefusal && GONE.test(error.code))) warn(`the ${kind.noun} ${name} stays.`, error);
    }
  }
}

function warn(what: string, error: unknown): void {
  log(`Warning: ${what} ${error instanceof Failure ? error.problem : (error as Error).message}`);
}

/** A stray costs nothing, so no failure here stops a destroy. */
export async function run(input: EksStraysInput): Promise<void> {
  const { id, aws, timeoutSeconds } = input;
  if (!UUID.test(id)) return log("Warning: this step has no ID, so it looks for no strays.");
  const waiter = new Waiter("The search for strays", timeoutSeconds);
  try {
    const cli = await waiter.retry("AWS", () => AwsCli.signIn(aws));
    await Promise.all([roles, rules, queues, templates].map((kind) => sweep(kind, cli, input, waiter)));
  } catch (error) {
    warn("could not look for strays.", error);
  }
}
