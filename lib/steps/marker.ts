import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { DataKubernetesNamespaceV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-namespace-v1";
import { TerraformLocal } from "cdktf";
import { Construct } from "constructs";
import { asPlumbing } from "../model/placement";
import { Segment } from "../model/segment";
import { MarkerInput } from "../protocol/input";
import { STAMPED_LABEL } from "../protocol/release-input";
import { addressOf } from "../terraform/elements";
import { addLifecycle } from "../terraform/lifecycle";
import { attributeOf } from "../terraform/refer";
import { TerraformData } from "../terraform/terraform-data";
import { hcl, text } from "../terraform/text";
import { stepProvider } from "./step-provider";

/**
 * A stack's own ConfigMap in the cluster. Refreshing it makes a plan fail, with state intact, when the API does not
 * answer; Helm would take that for "release gone". It also tells the program that this is the right cluster.
 */
export class Marker extends Construct {
  public static of(segment: Segment): Marker {
    return (segment.scope.node.tryFindChild("marker") as Marker) ?? asPlumbing(new Marker(segment, "marker"), "marker");
  }

  public readonly resource: ConfigMapV1;
  public readonly input: MarkerInput;
  public readonly anchor: TerraformData;
  /** Random, never written to the cluster, and the same for as long as the state lasts. Other stacks can read it. */
  public readonly salt: string;

  private constructor(segment: Segment, id: string) {
    super(segment.scope, id);
    const { chain, stack } = segment;
    const provider = segment.open().kubernetes;
    const namespace = text(chain.markerNamespace);
    const builtIn = stepProvider(this);

    // Its output is unknown exactly while the cluster may be absent: before the first deploy, and late in a destroy.
    this.anchor = asPlumbing(new TerraformData(this, "anchor", { input: namespace, provider: builtIn }), "identity");
    this.salt = this.anchor.getStringAttribute("id");
    const name = attributeOf(this.anchor, "output");
    const live = asPlumbing(
      new DataKubernetesNamespaceV1(this, "namespace", { provider, metadata: { name } }),
      "identity",
    );
    const uid = attributeOf(live, "metadata[0].uid");
    const first = new TerraformData(this, "identity", { input: uid, triggers_replace: namespace, provider: builtIn });
    addLifecycle(asPlumbing(first, "identity"), { ignoreChanges: ["input"] });

    // A precondition only warns during a destroy, so this is an expression that cannot be evaluated.
    const refusal =
      `The connection of ${chain.cluster.node.path} leads to another cluster than the one this stack was deployed to. ` +
      `Point it back. If that cluster was rebuilt, run: terraform state rm ${addressOf(first)}`;
    const recorded = attributeOf(first, "input");
    const verdict = hcl`${recorded} == ${uid} ? true : tobool(${refusal})`;
    const same = new TerraformLocal(this, "same_cluster", verdict).asString;

    this.resource = new ConfigMapV1(this, "config_map", {
      provider,
      // Generated, so that two deployments of one app can share a cluster.
      metadata: {
        namespace,
        generateName: "kube-lifecycle-",
        labels: chain.options.orderingOnly ? undefined : { [STAMPED_LABEL]: "true" },
        annotations: { "kube-lifecycle/about": "Terraform looks after this. It marks the cluster of a stack." },
      },
      // The provider reads a map with no entry back as another value, which Terraform counts as a change outside of it.
      binaryData: { unused: "AA==" },
      data: { stack: text(stack.node.id), cluster: hcl`${same} ? ${recorded} : ""` },
    });
    addLifecycle(this.resource, { ignoreChanges: ["metadata[0].annotations", "metadata[0].labels", "binary_data"] });
    asPlumbing(this.resource, "marker");
    const field = (key: string): string => attributeOf(this.resource, `metadata[0].${key}`);
    this.input = { namespace: field("namespace"), name: field("name"), uid: field("uid"), cluster: recorded };
  }
}
