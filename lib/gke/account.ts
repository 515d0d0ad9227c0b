import { DnsManagedZoneIamMember } from "@cdktf/provider-google/lib/dns-managed-zone-iam-member";
import { ProjectIamMember } from "@cdktf/provider-google/lib/project-iam-member";
import { ServiceAccount } from "@cdktf/provider-google/lib/service-account";
import { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { text } from "../terraform/text";
import { checkPattern, fail, requireKnown } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { checkProject, uniqueName } from "./names";
import { GkeGrant, GkeRights } from "./types";

/** What a node needs to write logs and metrics, and no more. */
const NODE_ROLE = "roles/container.defaultNodeServiceAccount";

/** @internal */
interface AccountProps {
  readonly prefix: string;
  /** What sets it apart from the project's other accounts. */
  readonly identity: string[];
  readonly description: string;
  readonly permissions?: GkeRights;
  readonly project?: string;
  readonly provider?: TerraformProvider;
  readonly dependsOn?: TerraformResource[];
}

/** @internal A Google service account and its roles. Each is a `_member`, as a `_binding` would evict other members. */
export class Account extends Construct {
  public static forNodes(scope: Construct, props: AccountProps): Account {
    const permissions = { ...props.permissions, roles: [NODE_ROLE, ...plainRoles(scope, props.permissions)] };
    return new Account(scope, "node-account", { ...props, permissions });
  }

  public readonly resource: ServiceAccount;
  public readonly bindings: TerraformResource[];

  public constructor(scope: Construct, id: string, props: AccountProps) {
    super(scope, id);
    const { provider, permissions: { grants = {} } = {} } = props;
    this.resource = new ServiceAccount(this, "resource", {
      accountId: uniqueName(props.prefix, props.identity, 30),
      description: text(props.description),
      project: props.project,
      provider,
      dependsOn: props.dependsOn,
    });

    if (isOpaque(grants)) fail(scope, "grants is a token.", "List each grant; its fields may be tokens.");
    const unique = new Map<string, [string, GkeGrant]>();
    const add = (name: string, grant: GkeGrant): void => {
      checkGrant(scope, grant);
      // Two resources for one grant would revoke it as soon as either was removed.
      const key = JSON.stringify([grant.role, grant.project, grant.dnsZone]);
      const other = unique.get(key)?.[0];
      if (other && other !== name) fail(scope, `${grant.role} is granted twice in one place.`, "Remove one of them.");
      unique.set(key, [name, grant]);
    };
    for (const role of plainRoles(scope, props.permissions)) add(`role-${role}`, { role });
    for (const [name, grant] of Object.entries(grants)) {
      requireKnown(scope, "A name in grants", name);
      add(`grant-${name}`, grant);
    }

    this.bindings = [...unique.values()].map(([name, { role, project, dnsZone }]) => {
      const config = { role, project: project ?? this.resource.project, member: this.resource.member, provider };
      return dnsZone === undefined
        ? new ProjectIamMember(this, name, config)
        : new DnsManagedZoneIamMember(this, name, { ...config, managedZone: dnsZone });
    });
  }
}

/** Each role is part of its binding's address. */
function plainRoles(scope: Construct, { roles = [] }: GkeRights = {}): string[] {
  if (isOpaque(roles) || roles.some((role) => role?.includes("${"))) {
    fail(scope, "A role in roles is a token.", "Put it in grants, under a name of your choice.");
  }
  return roles;
}

function checkGrant(scope: Construct, { role = "", project, dnsZone }: GkeGrant): void {
  const pattern = /^((projects|organizations)\/[-\w.:]+\/)?roles\/[\w.]+$/;
  checkPattern(scope, "A role", role, pattern, 'its full name, such as "roles/dns.admin"');
  checkProject(scope, "A grant's project", project);
  checkPattern(scope, "dnsZone", dnsZone, /^[a-z][-a-z0-9]{0,62}$/, "the managed zone's name, not its domain");
}
