/** The library's program gets its input from here, when every value in it is known. */
import { commandOf, PLUGIN } from "../copy/providers";
import { Ownership } from "../sandbox/controllers/operator/ownership";
import { runningPodsOf } from "../sandbox/controllers/operator/pods";
import { HcpApi } from "../sandbox/hcp/api";
import { HcpOperator } from "../sandbox/hcp/operator";
import { Cache, DEFINITIONS } from "../sandbox/kube/reconciler";
import { app, jsonPost, serve } from "../sandbox/support/server";
import { playAlong } from "./checks";
import { authorityId, type Site, type Sites } from "./site";

/** The variable that holds the administrator's token. */
export const TOKEN_VARIABLE = "REHEARSAL_TOKEN";

interface StepsOptions {
  readonly sites: Sites;
  /** The API server of an existing cluster, by its construct path. */
  readonly standalone: (cluster: string) => Site | undefined;
  readonly wall: string;
  readonly timeoutSeconds: number;
  readonly note: (text: string) => void;
}

/** Whether a pod of the chart that brought the AgentPool CRD runs. */
function hcpOperatorRuns({ kube }: Site): () => boolean {
  const [ownership, definitions] = [new Ownership(kube), Cache.of(kube, DEFINITIONS)];
  return () => {
    const definition = definitions.get("agentpools.app.terraform.io");
    return !!definition && ownership.operatorsOf(definition).some((one) => runningPodsOf(kube, one).length > 0);
  };
}

/** Of the AWS provider's settings, only the region and the roles stay. */
function withoutAwsSettings({ aws, fargate, ...rest }: any): object {
  const assumeRoles = (aws?.assumeRoles ?? []).map(({ roleArn }: any) => ({ roleArn }));
  return { ...rest, aws: aws && { region: aws.region, assumeRoles }, fargate: fargate && withoutAwsSettings(fargate) };
}

export class Steps {
  hcp?: Promise<HcpApi>;
  private readonly withHcpOperator = new Set<Site>();

  constructor(private readonly options: StepsOptions) {}

  /** Returns the text of `step.cjs`. If it gets no answer, the program does not run. */
  async start(): Promise<string> {
    const { url } = await serve(app(jsonPost((input) => this.redirect(input))));
    return `(async () => {
  const { json, text } = require("node:stream/consumers");
  // A data source gets its input on standard input.
  const query = ["look", "leave", "eks-addon-versions"].includes(process.argv[3]) && (await json(process.stdin));
  require("node:http")
    .request("${url}", { method: "POST", agent: false }, async (response) => {
      const input = await text(response);
      if (response.statusCode !== 200) throw new Error(input);
      process.env.KUBE_LIFECYCLE_INPUT = input;
      if (query) {
        const value = require("node:stream").Readable.from([JSON.stringify({ ...query, input })]);
        Object.defineProperty(process, "stdin", { value });
      }
      process.argv.splice(1, 2, require("node:path").resolve(process.argv[2]));
      require(process.argv[1]);
    })
    .end(query ? query.input : process.env.KUBE_LIFECYCLE_INPUT);
})();
`;
  }

  /** The connection, the AWS provider's settings and HCP Terraform's address are all that leads the program outside. */
  async redirect(input: any): Promise<object> {
    const { sites, standalone, timeoutSeconds, note } = this.options;
    const authority = Buffer.from(input.connection?.caCertificate ?? "", "base64").toString();
    const site = standalone(input.cluster) ?? sites.withAuthority(authorityId(authority));
    if (site?.lives() && input.checks) await playAlong(site, input.checks, note);
    const atMost = (seconds: unknown): number => Math.min(Number(seconds), timeoutSeconds);
    return {
      ...withoutAwsSettings(input),
      timeoutSeconds: atMost(input.timeoutSeconds),
      ...(input.checkSeconds && { checkSeconds: atMost(input.checkSeconds) }),
      // No controller here polls, as external-dns does.
      ...(input.drain && { drain: { ...input.drain, settleSeconds: 0 } }),
      ...(input.probe && { probe: { ...input.probe, timeoutSeconds: atMost(input.probe.timeoutSeconds) } }),
      connection: input.connection && this.connection(input.connection, site),
      ...("address" in input && (await this.agentPools(input, site))),
    };
  }

  private connection(given: any, site: Site | undefined): object {
    if (Object.keys(given).length === 0) return {};
    const server = site
      ? { host: site.kube.host, caCertificate: site.kube.caCertificate }
      : { host: given.host, caCertificate: given.caCertificate, proxyUrl: this.options.wall };
    if (!given.exec || site?.standalone) return { ...server, token: { env: TOKEN_VARIABLE } };
    const { apiVersion } = given.exec;
    return {
      ...server,
      exec: { apiVersion, command: PLUGIN, args: commandOf({ ...given.exec, args: given.exec.args ?? [] }), env: {} },
    };
  }

  /** The organization, and a pool that the app expects to find, are made up. */
  private async agentPools({ organization, mode, poolName, poolId }: any, site: Site | undefined): Promise<object> {
    const hcp = await (this.hcp ??= HcpApi.start(this.options.sites.options.timeline));
    hcp.acceptsAnyToken = true;
    hcp.organizations.add(organization);
    if (site && !this.withHcpOperator.has(site)) {
      this.withHcpOperator.add(site);
      new HcpOperator(site.kube, hcp, hcpOperatorRuns(site));
    }
    if (mode !== "create" && !hcp.pools.has(poolId) && !hcp.named(poolName, organization)) {
      const pool = {
        id: poolId ?? `apool-madeUp${hcp.pools.size}`,
        name: poolName ?? poolId,
        organization,
        tokens: new Map(),
      };
      hcp.pools.set(pool.id, pool);
      this.options.note(`Made up the agent pool ${pool.name}, with no tokens.`);
    }
    return { address: hcp.address, caCertificate: hcp.authority.certificate };
  }
}
