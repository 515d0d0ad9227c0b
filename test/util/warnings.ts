import { AnnotationMetadataEntryType } from "cdktf";
import type { IConstruct } from "constructs";

export function warningsIn(scope: IConstruct): string[] {
  const entries = scope.node.findAll().flatMap(({ node }) => node.metadata);
  return entries.filter(({ type }) => type === AnnotationMetadataEntryType.WARN).map(({ data }) => data);
}
