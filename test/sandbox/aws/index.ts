export { AwsError, type AwsSettings } from "./account";
export type { CliCall } from "./cli";
export type { EksStandIn } from "./eks/cluster";
export type { AwsInterceptor, AwsRequest } from "./front";
export * from "./sandbox";
export { ACCOUNT_ID, type AwsState } from "./state";
