import { apiServerIntegration } from "./api-server";
import { applicationGateway } from "./application-gateway";
import { autoProvisioning } from "./auto-provisioning";
import { AksClusterProps } from "./cluster-props";
import { CniSpec } from "./cni";
import { customerKeys } from "./customer-keys";
import { Feature, Foundation } from "./feature";
import { keyVaultDriver } from "./key-vault";
import { managedIngress } from "./managed-ingress";
import { containerInsights, managedPrometheus } from "./monitoring";

/** The features that these props ask for. */
export function featuresOf(base: Foundation, props: AksClusterProps, cni: CniSpec): Feature[] {
  return [
    customerKeys(base, props.customerKeys),
    props.apiServerVnetIntegration && apiServerIntegration(base, props.apiServerVnetIntegration),
    props.containerInsights && containerInsights(base, props.containerInsights),
    props.managedPrometheus && managedPrometheus(base, props.managedPrometheus),
    props.keyVaultDriver && keyVaultDriver(base, props.keyVaultDriver),
    props.managedIngress && managedIngress(base, props.managedIngress),
    props.applicationGateway && applicationGateway(base, props.applicationGateway, cni),
    props.nodeAutoProvisioning === undefined ? undefined : autoProvisioning(base, props.nodeAutoProvisioning, cni),
  ].filter((feature) => feature !== undefined);
}
