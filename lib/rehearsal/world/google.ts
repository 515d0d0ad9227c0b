import { objects, stringsAt } from "../../inspect/json";
import type { Draft } from "../copy/draft";
import { refusals } from "../sandbox/faults";
import { relative } from "../sandbox/google/api";
import { GOOGLE_PROJECT, GoogleCloud } from "../sandbox/google/cloud";
import { argumentsOf, type Cloud, mentioned, readOnly } from "./cloud";
import type { Sites } from "./site";

const CLUSTER = "google_container_cluster";
const regionOf = (location: string) => location.split("-").slice(0, 2).join("-");

/** The stand-in's projects have neither a default network nor a default account, so the copy names them, to be made up. */
function spellOutDefaults({ bodies, root }: Draft): void {
  const [provider] = objects(root.config.provider.google);
  for (const [{ kind, type }, body] of bodies) {
    if (kind !== "resource" || !/^google_container_(cluster|node_pool)$/.test(type) || body.dynamic) continue;
    if (type === CLUSTER) {
      body.location ??= provider?.zone;
      if (!body.subnetwork && (body.network ??= "default") === "default") body.subnetwork = "default";
    }
    if (body.enable_autopilot || body.node_pool) continue;
    const [nodes] = objects((body.node_config ??= {})) as any[];
    nodes.service_account ??= "default-compute@made-up.iam.gserviceaccount.com";
  }
}

export async function startGoogle(drafts: Draft[], sites: Sites): Promise<Cloud> {
  const { timeline, faults } = sites.options;
  const { notes } = drafts[0].needs;
  const google = await GoogleCloud.start({ timeline });
  const { container, compute } = google;
  const existing = readOnly(drafts, CLUSTER).filter(({ location, zone, region }) => location ?? zone ?? region);
  const startKube = sites.starter(existing.length + argumentsOf(drafts, "resource", CLUSTER).length > 0);
  container.onCreate = async (name) => {
    if (container.machines.has(name)) return;
    const kube = await startKube();
    const machines = await google.attach(name, kube);
    machines.nodeDelayMs = faults?.nodeDelayMs ?? 0;
    const lives = () => [...container.clusters.values()].some((cluster) => cluster.name === name);
    const { kubelet, controller: cloud } = machines;
    await sites.add({ name, kube, kubelet, cloud, lives, existing: existing.some((one) => one.name === name) });
  };

  for (const draft of drafts) spellOutDefaults(draft);
  const own = argumentsOf(drafts, "resource", "google_service_account").map(({ account_id }) => account_id);
  const emails = /(?<![\w}-])[a-z][-a-z0-9]{4,28}[a-z0-9]@[-a-z0-9]+\.iam\.gserviceaccount\.com/g;
  for (const email of new Set(drafts.flatMap((draft) => mentioned(draft, emails)))) {
    const [id, project] = email.split(/[@.]/);
    // Google's own agents need no account here.
    if (own.includes(id) || /^service-\d+$/.test(id)) continue;
    google.iam.createAccount(project, id);
    notes.add(`Made up the service account ${email}.`);
  }

  let count = 0;
  /** With a NAT. `network` and `subnetwork` are names or links. */
  const ensureSubnet = (
    project: string,
    region: string,
    network: string,
    subnetwork: string,
    ranges: string[] = [],
  ) => {
    const link = (name: string, collection: string) =>
      name.includes("/") ? relative(name) : `projects/${project}/${collection}/${name}`;
    const insert = (at: string, body: object) =>
      compute.resources.has(at) || compute.insert(at.replace(/\/[^/]+$/, ""), { name: at.split("/").at(-1), ...body });
    const links = {
      network: link(network, "global/networks"),
      subnetwork: link(subnetwork, `regions/${region}/subnetworks`),
    };
    const range = () => `10.${4 * ++count}.0.0/14`;
    const nats = [{ name: "nat", sourceSubnetworkIpRangesToNat: "ALL_SUBNETWORKS_ALL_IP_RANGES" }];
    insert(links.network, {});
    const secondaryIpRanges = ranges.map((rangeName) => ({ rangeName, ipCidrRange: range() }));
    insert(links.subnetwork, { network: links.network, ipCidrRange: range(), secondaryIpRanges });
    insert(links.subnetwork.replace("/subnetworks/", "/routers/"), { network: links.network, nats });
    return links;
  };

  for (const { name, project = GOOGLE_PROJECT, zone, region, location = zone ?? region } of existing) {
    const account = google.iam.createAccount(project, `made-up-nodes-${count}`);
    await container.create(`projects/${project}/locations/${location}/clusters`, {
      ...ensureSubnet(project, regionOf(location!), `${name}-network`, `${name}-nodes`),
      name,
      initialNodeCount: 1,
      nodeConfig: { serviceAccount: account.email, machineType: "c3-highmem-176" },
      workloadIdentityConfig: { workloadPool: `${project}.svc.id.goog` },
    });
    notes.add(`Made up the GKE cluster ${name}, with a node in each zone.`);
  }
  for (const draft of drafts) {
    for (const [, body] of draft.bodies.filter(([{ kind, type }]) => kind === "resource" && type === CLUSTER)) {
      const [project = GOOGLE_PROJECT, location, network, subnetwork] = [
        body.project ?? stringsAt(draft.root.config, "provider.google.project")[0],
        body.location,
        body.network,
        body.subnetwork,
      ].map((value) => draft.known(value));
      if (!location || !network || !subnetwork) continue;
      const ranges = ["cluster", "services"].flatMap((use) =>
        stringsAt(body, `ip_allocation_policy.${use}_secondary_range_name`),
      );
      ensureSubnet(
        project,
        regionOf(location),
        network,
        subnetwork,
        ranges.flatMap((range) => draft.known(range) ?? []),
      );
      notes.add(`Made up the subnet ${subnetwork}, with a NAT.`);
    }
  }
  if (faults) google.api.intercept = refusals(faults, timeline);

  const env = Object.fromEntries(Object.entries(google.env).filter(([name]) => name.startsWith("GOOGLE_")));
  return {
    description: "Google Cloud (a model of Compute Engine's networks, IAM and GKE)",
    env,
    caFile: google.env.SSL_CERT_FILE,
    resolve(target) {
      const port = google.api.portOf(target);
      return port ? `127.0.0.1:${port}` : undefined;
    },
    inventory() {
      const inUse = sites.live.flatMap(({ name }) => container.machines.get(name)?.orphans() ?? []);
      return google.inventory().filter((item) => !inUse.includes(item));
    },
  };
}
