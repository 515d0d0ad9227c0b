export * from "../../../lib/rehearsal/sandbox/azure/azure";
export { DEPLOYER_ID } from "../../../lib/rehearsal/sandbox/azure/sign-in";
export { type Resource, SUBSCRIPTION, SUBSCRIPTION_ID, TENANT_ID } from "../../../lib/rehearsal/sandbox/azure/store";
