import { ConfigMapV1, ConfigMapV1Config } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { Construct } from "constructs";
import { asPlumbing } from "../model/placement";
import { Segment } from "../model/segment";
import { DeployInput, LEDGER_LABEL, StackInput, TICKET_LABEL } from "../protocol/release-input";
import { addLifecycle } from "../terraform/lifecycle";
import { attributeOf } from "../terraform/refer";
import { hcl, raw, text } from "../terraform/text";
import { Marker } from "./marker";
import { runOnCreate } from "./step";

/**
 * A ConfigMap that only the program writes to. Terraform knows its data in every plan, even before the cluster exists,
 * so that data can decide which steps a deploy runs.
 */
export class Ledger extends Construct {
  public static of(segment: Segment): Ledger {
    return (segment.scope.node.tryFindChild("ledger") as Ledger) ?? asPlumbing(new Ledger(segment, "ledger"), "ledger");
  }

  public readonly resource: ConfigMapV1;
  /** What each step is told about the stack. */
  public readonly input: Pick<StackInput, "marker" | "ledger">;
  public readonly data: string;
  /** Random, and never written to the cluster. */
  private readonly salt: string;

  private constructor(
    private readonly segment: Segment,
    id: string,
  ) {
    super(segment.scope, id);
    const marker = Marker.of(segment);
    this.salt = attributeOf(marker.anchor, "id");
    const stackId = hcl`substr(sha256(${this.salt}), 0, 16)`;
    const config = this.configMap(`lifecycle-ledger-${stackId}-`, { [LEDGER_LABEL]: stackId });
    this.resource = asPlumbing(new ConfigMapV1(this, "config_map", config), "ledger");
    this.resource.data = { format: "1" };
    addLifecycle(this.resource, { ignoreChanges: ["data", "metadata[0].annotations", "metadata[0].labels"] });
    this.data = attributeOf(this.resource, "data");
    const ledger = {
      name: attributeOf(this.resource, "metadata[0].name"),
      stackId,
      workspace: raw("terraform.workspace"),
    };
    this.input = { marker: marker.input, ledger };
  }

  /** Gives a key the value that it has when the ledger is created. */
  public startWith(key: string, value: string): void {
    this.resource.data = { ...this.resource.dataInput, [key]: value };
  }

  /** Empty if the program has not written it. */
  public value(key: string): string {
    return hcl`lookup(${this.data}, ${key}, "")`;
  }

  /** Salted, as the ledger is no Secret and the values may be. */
  public hash(...values: unknown[]): string {
    return hcl`nonsensitive(sensitive(sha256(jsonencode(${[this.salt, ...values]}))))`;
  }

  /**
   * A step that runs whenever `due` is true. Its resource is a ConfigMap which the program deletes. So Terraform forgets
   * it at the next refresh, and a plan never shows it as replaced or destroyed.
   */
  public step(id: string, command: string, due: string, input: Partial<DeployInput>): ConfigMapV1 {
    const step =
      (this.node.tryFindChild(id) as ConfigMapV1) ?? asPlumbing(new ConfigMapV1(this, id, this.ticket), "ledger");
    const { chain } = this.segment;
    const call = {
      cluster: chain.cluster,
      command,
      when: "create",
      timeoutSeconds: chain.timeout("teardown"),
    } as const;
    step.addOverride("count", hcl`${due} ? 1 : 0`);
    step.addOverride(
      "provisioner",
      runOnCreate(this, call, { ...this.input, ...input, ticket: raw("self.metadata[0].name") }),
    );
    return step;
  }

  /** The ConfigMap of such a step. */
  public get ticket(): ConfigMapV1Config {
    return this.configMap("lifecycle-step-", { [TICKET_LABEL]: this.input.ledger.stackId });
  }

  private configMap(generateName: string, labels: Record<string, string>): ConfigMapV1Config {
    const metadata = { namespace: text(this.segment.chain.markerNamespace), generateName, labels };
    return { provider: this.segment.open().kubernetes, metadata };
  }
}
