export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: string[];
}

interface Term {
  readonly matchExpressions?: Requirement[];
  readonly matchFields?: Requirement[];
}

export interface PodSpec {
  readonly nodeName?: string;
  readonly nodeSelector?: Record<string, string>;
  readonly tolerations?: (Partial<Taint> & { operator?: string })[];
  readonly affinity?: {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: Term[] } };
  };
}

/** A node, or a description of the nodes that an autoscaler could launch. */
export interface Place {
  /** Absent for a node that does not exist yet. */
  readonly name?: string;
  readonly taints: Taint[];
  /** The values that a label could have: undefined among them if it may be absent, and "any" if nothing is known. */
  readonly label: (key: string) => (string | undefined)[] | "any";
}

/** Why the scheduler would not put the pod there. Undefined if it could; room for the pod is not considered. */
export function obstacle(pod: PodSpec, place: Place): string | undefined {
  if (pod.nodeName && pod.nodeName !== place.name) return `is not the node ${pod.nodeName}`;
  for (const [key, value] of Object.entries(pod.nodeSelector ?? {})) {
    if (!meets({ key, operator: "In", values: [value] }, place.label(key))) return `lacks the label ${key}=${value}`;
  }
  const terms = pod.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (terms && !terms.some((term) => matches(term, place))) return "does not match the hook's node affinity";
  // A pod that names its node bypasses the scheduler, and only the kubelet's own check applies.
  const effects = pod.nodeName ? ["NoExecute"] : ["NoSchedule", "NoExecute"];
  const taint = place.taints.find((one) => effects.includes(one.effect) && !tolerates(pod, one));
  return (
    taint &&
    `has the taint ${taint.key}${taint.value ? `=${taint.value}` : ""}:${taint.effect}, which the hook does not tolerate`
  );
}

function tolerates({ tolerations }: PodSpec, taint: Taint): boolean {
  return (tolerations ?? []).some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === "Exists" || (value ?? "") === (taint.value ?? "")),
  );
}

function matches(term: Term, place: Place): boolean {
  const [labels, fields] = [term.matchExpressions ?? [], term.matchFields ?? []];
  return (
    labels.length + fields.length > 0 &&
    labels.every((requirement) => meets(requirement, place.label(requirement.key))) &&
    fields.every((requirement) => meets(requirement, [place.name]))
  );
}

function meets({ operator, values }: Requirement, candidates: ReturnType<Place["label"]>): boolean {
  if (candidates === "any") return true;
  const listed = (value: string | undefined): boolean =>
    value !== undefined && (values ?? []).map(String).includes(value);
  return candidates.some((value) => {
    switch (operator) {
      case "In":
        return listed(value);
      case "NotIn":
        return !listed(value);
      case "Exists":
        return value !== undefined;
      case "DoesNotExist":
        return value === undefined;
      case "Gt":
        return Number(value) > Number(values?.[0]);
      case "Lt":
        return Number(value) < Number(values?.[0]);
      default:
        return true;
    }
  });
}
