export { AwsError, type AwsRequest, type AwsSettings } from "../../../lib/rehearsal/sandbox/aws/account";
export type { EksStandIn } from "../../../lib/rehearsal/sandbox/aws/eks/cluster";
export type { AwsInterceptor } from "../../../lib/rehearsal/sandbox/aws/front";
export * from "../../../lib/rehearsal/sandbox/aws/sandbox";
export { govern } from "./governance";
export { configureProviders } from "./providers";
export { ACCOUNT_ID, type AwsState } from "../../../lib/rehearsal/sandbox/aws/state";
export { residentProvider } from "./resident-provider";
