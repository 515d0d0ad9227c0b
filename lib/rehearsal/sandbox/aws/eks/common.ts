import { AwsError } from "../account";

/** On nodes that are not plain EC2 instances: "fargate" or "auto". */
export const COMPUTE_TYPE = "eks.amazonaws.com/compute-type";

export const now = () => Date.now() / 1000;
export const invalid = (message: string) => new AwsError("InvalidParameterException", message);
export const inUse = (message: string) => new AwsError("ResourceInUseException", message, 409);

export function found<T>(value: T | undefined, message: string): T {
  if (value === undefined) throw new AwsError("ResourceNotFoundException", message, 404);
  return value;
}

/** Why a piece of EKS's background work failed, as its health issues and update errors give it. */
export class Issue extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function tagSpecification(ResourceType: string, tags: Record<string, string>): object[] {
  return [{ ResourceType, Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) }];
}
