/** An app's code as data. */
import { charts, type KubeObject } from "../../sandbox";
import { type Deployment, type Edit, writeChart } from "../../e2e/edits/site";
import { object } from "../../e2e/teardown/objects";
import { objectOf } from "./items";

export const OPERATOR_GROUP = "sandbox.example.com";
/** The annotation in which each object shows its holder's value, and so the revision that is live. */
export const VALUE = "walk.example.com/value";

/** A HelmChart or a Manifest. */
export interface Holder {
  id: string;
  chart: boolean;
  /** A fixed release name, which a rename keeps. */
  name?: string;
  place: "controllers" | "config" | "workloads" | "later";
  namespace: string;
  value: string;
  items: string[];
}

export interface Model {
  readonly twoStacks: boolean;
  holders: Holder[];
  /** Of crd-a. */
  version: number;
  /** With a Widget of the stack's, in a manifest that stays. */
  hasOperator: boolean;
}

export function itemsOf({ holders }: Model): string[] {
  return holders.flatMap(({ items }) => items);
}

export function codeOf({ twoStacks, holders, version, hasOperator }: Model, app: Deployment): Edit {
  const timeoutSeconds = 60;
  return (code) => {
    const { stages } = code.cluster;
    if (twoStacks) void code.later;
    for (const { id, chart, name, place, namespace, value, items } of holders) {
      const objects = items.map((item) => showing(chart ? "{{ .Values.value }}" : value, objectOf(item, version)));
      const props = { name, namespace, timeoutSeconds, stage: place === "later" ? undefined : stages[place] };
      const stack = place === "later" ? code.later : code.stack;
      if (chart) code.chart(id, writeChart(app, id, objects), { ...props, values: { value } }, stack);
      else code.manifest(id, objects, props, stack);
    }
    const finalizes = [{ apiGroup: OPERATOR_GROUP, kind: "Widget", finalizers: [`${OPERATOR_GROUP}/`] }];
    const widget = object(`${OPERATOR_GROUP}/v1`, "Widget", "default/own");
    if (hasOperator) code.chart("operator", charts.controller, { controller: { finalizes }, timeoutSeconds });
    code.manifest("widgets", hasOperator ? [widget] : [], { stage: stages.config, timeoutSeconds });
  };
}

function showing(value: string, one: KubeObject): KubeObject {
  return { ...one, metadata: { ...one.metadata, annotations: { ...one.metadata.annotations, [VALUE]: value } } };
}
