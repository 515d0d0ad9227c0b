import { MonitorDataCollectionEndpoint } from "@cdktf/provider-azurerm/lib/monitor-data-collection-endpoint";
import { MonitorDataCollectionRule } from "@cdktf/provider-azurerm/lib/monitor-data-collection-rule";
import { MonitorDataCollectionRuleAssociation } from "@cdktf/provider-azurerm/lib/monitor-data-collection-rule-association";
import { Construct } from "constructs";
import { checkResourceId } from "../terraform/azure-ids";
import { hcl, json, text } from "../terraform/text";
import { Feature, Foundation } from "./feature";
import { Named } from "./placement";

/** Where an agent sends what it collects. */
export interface AksWorkspace {
  /** The workspace's resource ID. */
  readonly workspaceId: string;
  /**
   * The workspace's region, which its collection rule must share.
   * @default - the cluster's
   */
  readonly location?: string;
}

/** @internal Signed in with a managed identity, the agent sends nothing without a rule. */
export function containerInsights(base: Foundation, workspace: AksWorkspace): Feature {
  const type = "Microsoft.OperationalInsights/workspaces";
  checkResourceId(base.cluster, "containerInsights.workspaceId", workspace.workspaceId ?? "", type);
  const scope = new Construct(base.cluster, "insights");
  const [workspaceId, streams] = [text(workspace.workspaceId), ["Microsoft-ContainerInsights-Group-Default"]];
  const dataCollectionSettings = { interval: "1m", namespaceFilteringMode: "Off", enableContainerLogV2: true };
  const extension = { name: "ContainerInsightsExtension", extensionName: "ContainerInsights", streams };
  const rule = new MonitorDataCollectionRule(scope, "rule", {
    ...beside(base, workspace, "MSCI"),
    dataSources: { extension: [{ ...extension, extensionJson: json({ dataCollectionSettings }) }] },
    destinations: { logAnalytics: [{ name: "workspace", workspaceResourceId: workspaceId }] },
    dataFlow: [{ streams, destinations: ["workspace"] }],
  });
  return {
    settings: { omsAgent: { logAnalyticsWorkspaceId: workspaceId, msiAuthForMonitoringEnabled: true } },
    complete: ({ id }) => associate(scope, extension.name, rule, id),
  };
}

/** @internal */
export function managedPrometheus(base: Foundation, workspace: AksWorkspace): Feature {
  const type = "Microsoft.Monitor/accounts";
  checkResourceId(base.cluster, "managedPrometheus.workspaceId", workspace.workspaceId ?? "", type);
  const scope = new Construct(base.cluster, "prometheus");
  const [shared, streams] = [{ ...beside(base, workspace, "MSProm"), kind: "Linux" }, ["Microsoft-PrometheusMetrics"]];
  const rule = new MonitorDataCollectionRule(scope, "rule", {
    ...shared,
    dataCollectionEndpointId: new MonitorDataCollectionEndpoint(scope, "endpoint", shared).id,
    dataSources: { prometheusForwarder: [{ name: "PrometheusDataSource", streams }] },
    destinations: { monitorAccount: [{ name: "workspace", monitorAccountId: text(workspace.workspaceId) }] },
    dataFlow: [{ streams, destinations: ["workspace"] }],
  });
  return {
    settings: { monitorMetrics: {} },
    complete: ({ id }) => associate(scope, "ContainerInsightsMetricsExtension", rule, id),
  };
}

/** In the workspace's region. An endpoint's name has at most 44 characters, and no underscore. */
function beside({ placement }: Foundation, { location }: AksWorkspace, prefix: string): Named {
  const [named, { clusterName }] = [placement.named(), placement];
  const stem = hcl`substr(replace(${clusterName}, "_", "-"), 0, 28)`;
  const name = hcl`format("%s-%s-%s", ${prefix}, ${stem}, substr(sha256(${clusterName}), 0, 8))`;
  return { ...named, name, location: text(location) ?? named.location };
}

function associate(scope: Construct, name: string, rule: MonitorDataCollectionRule, targetResourceId: string): void {
  new MonitorDataCollectionRuleAssociation(scope, "association", {
    name,
    targetResourceId,
    dataCollectionRuleId: rule.id,
  });
}
