import { ITerraformDependable, TerraformStack, Token } from "cdktf";
import { Construct } from "constructs";
import { Chain } from "../model/chain";
import { ICluster } from "../model/cluster";
import { Segment } from "../model/segment";
import { Stage } from "../model/stage";
import { liveValue } from "../steps/live-value";
import { hcl } from "../terraform/text";
import { checkPattern, fail, requireKnown } from "../util/errors";
import { place } from "./install";
import { checkTarget, ObjectTarget } from "./target";

const FIELD = /^[\w-]+(\.[\w-]+|\[\d+\]|\["[^"]+"\])*$/;
const INGRESS = "status.loadBalancer.ingress[0]";

/** What every `LiveValue` takes. */
export interface LiveValueOptions {
  /** Where the object is. */
  readonly cluster: ICluster;
  /** The object. It cannot be a Secret. */
  readonly target: ObjectTarget;
  /**
   * When to read it. What uses the value comes after it.
   * @default - `workloads`
   */
  readonly stage?: Stage;
  /**
   * What creates the object. The value is read again after each change to it.
   * @default - only its stage orders it
   */
  readonly dependsOn?: ITerraformDependable[];
  /**
   * How long to wait for the value.
   * @default - the cluster's timeout for controllers
   */
  readonly timeoutSeconds?: number;
}

/** What `LiveValue` takes. */
export interface LiveValueProps extends LiveValueOptions {
  /** Such as `spec.ports[0].nodePort` or `metadata.annotations["example.com/id"]`. */
  readonly field: string;
}

/** A field of an object in the cluster. The deploy waits until the field is set, and each plan reads it anew. */
export class LiveValue extends Construct {
  /** The host name of a Service's or an Ingress's load balancer, as on AWS. */
  public static loadBalancerHostname(scope: Construct, id: string, options: LiveValueOptions): string {
    return new LiveValue(scope, id, { ...options, field: `${INGRESS}.hostname` }).stringValue;
  }

  /** The IP address of a Service's or an Ingress's load balancer, as on Azure and Google Cloud. */
  public static loadBalancerIp(scope: Construct, id: string, options: LiveValueOptions): string {
    return new LiveValue(scope, id, { ...options, field: `${INGRESS}.ip` }).stringValue;
  }

  /** A token for the value as a string. */
  public readonly stringValue: string;
  /** A token for the value as a number. */
  public readonly numberValue: number;

  public constructor(scope: Construct, id: string, props: LiveValueProps) {
    super(scope, id);
    const { cluster, field, timeoutSeconds } = props;
    const chain = Chain.of(cluster);
    chain.requireProgram(this, "A LiveValue");
    place(this, props, cluster.stages.workloads);
    const target = checkTarget(this, props.target);
    requireKnown(this, "field", field);
    checkPattern(
      this,
      "field",
      field ?? "",
      FIELD,
      'a path such as spec.ports[0].nodePort or metadata.labels["a.b/c"]',
    );
    if (target.kind === "Secret") {
      const remedy = "Read it with the kubernetes provider's kubernetes_secret_v1 data source, which hides it.";
      fail(this, "target is a Secret, whose value plans would print.", remedy);
    }
    const path = [...field.matchAll(/\["([^"]+)"\]|[\w-]+/g)].map(([whole, quoted]) => quoted ?? whole);
    const value = liveValue(this, Segment.of(chain, TerraformStack.of(this)), { target, field, path, timeoutSeconds });
    this.stringValue = hcl`tostring(${value})`;
    this.numberValue = Token.asNumber(Token.asAny(hcl`tonumber(${value})`));
  }
}
