import { ArmError, type Kind, type Resource, type Store } from "./store";

/** Azure Monitor's collection rules, their endpoints, and what ties a rule to a cluster. */
export function monitorKinds(store: Store): Record<string, Kind> {
  const checkRegion = (rule: Resource, id: string) => {
    if (store.need(id).location !== rule.location) {
      throw new ArmError("InvalidPayload", `The rule must be in the region of ${id}.`);
    }
  };
  return {
    dataCollectionEndpoints: {
      synchronous: true,
      put({ name }) {
        if (!/^[a-z0-9][-a-z0-9]{1,42}[a-z0-9]$/i.test(name))
          throw new ArmError("InvalidName", `${name} is not valid.`);
      },
    },
    dataCollectionRules: {
      synchronous: true,
      put(rule) {
        const { destinations, dataCollectionEndpointId } = rule.properties;
        for (const { workspaceResourceId } of destinations.logAnalytics ?? []) checkRegion(rule, workspaceResourceId);
        for (const { accountResourceId } of destinations.monitoringAccounts ?? []) checkRegion(rule, accountResourceId);
        if (dataCollectionEndpointId) checkRegion(rule, dataCollectionEndpointId);
      },
    },
    dataCollectionRuleAssociations: {
      synchronous: true,
      put: ({ properties }) => void store.need(properties.dataCollectionRuleId),
    },
  };
}

/** The streams that reach a workspace. An agent sends only what an associated rule asks for. */
export function collectedStreams(store: Store, { id, properties }: Resource): string[] {
  const sent = (stream: string) =>
    stream === "Microsoft-PrometheusMetrics"
      ? properties.azureMonitorProfile?.metrics?.enabled
      : properties.addonProfiles?.omsagent?.enabled;
  const rules = store
    .all("dataCollectionRuleAssociations", id)
    .map((a) => store.need(a.properties.dataCollectionRuleId));
  return rules
    .flatMap((rule) => rule.properties.dataFlows.flatMap(({ streams }: any) => streams))
    .filter(sent)
    .sort();
}
