import type { Site } from "./site";

/**
 * Keeps a record for each Ingress host. It has no finalizer, and it deletes only once an interval, which is the worst
 * that the real one does. Records `dns created|deleted <host>`.
 */
export function startExternalDns(site: Site): void {
  const records = new Set<string>();
  let lastRun = Date.now();
  site.track({ orphans: () => [...records].map((host) => `DNS record ${host}`) });
  site.loop(() => {
    const ingresses = site.all("/apis/networking.k8s.io/v1/ingresses");
    if (!site.works("external-dns", "route53:ChangeResourceRecordSets")) return;
    const { interval = "60s", policy, domainFilters = [], txtPrefix = "" } = site.values("external-dns");
    const hosts = new Set<string>(ingresses.flatMap(({ spec }) => spec.rules ?? []).flatMap(({ host }) => host ?? []));
    for (const host of hosts) {
      if (!records.has(host)) site.record(`dns created ${host}`);
      records.add(host);
    }
    if (Date.now() - lastRun < parseInt(interval) * 1000) return;
    lastRun = Date.now();
    // Any other name for the ownership record of a zone's apex falls outside the zone.
    const owns = (host: string) => !domainFilters.includes(host) || /%\{record_type\}.*\.$/.test(txtPrefix);
    for (const host of policy === "sync" ? records : []) {
      if (!hosts.has(host) && owns(host) && records.delete(host)) site.record(`dns deleted ${host}`);
    }
  });
}
