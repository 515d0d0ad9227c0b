export * from "./azure";
export { DEPLOYER_ID } from "./sign-in";
export { type Resource, SUBSCRIPTION, SUBSCRIPTION_ID, TENANT_ID } from "./store";
