import { Construct } from "constructs";
import { Check } from "../chain/check";
import { ClusterBase } from "../chain/cluster";
import { ClusterOptions } from "../chain/cluster-options";
import { checkInteger } from "../common/errors";
import { ClusterConnection } from "./cluster-connection";
import { diagnose } from "./diagnose";

export interface ExistingClusterProps extends ClusterOptions {
  readonly connection: ClusterConnection;
  /**
   * How many Ready nodes the `nodes` checkpoint waits for. Use 0 for a caller who may not list nodes.
   * @default 1
   */
  readonly minReadyNodes?: number;
}

/** A cluster that something else created: OpenShift, on-premises, k3s and the like. */
export class ExistingCluster extends ClusterBase {
  public constructor(scope: Construct, id: string, props: ExistingClusterProps) {
    super(scope, id, props, { platform: "existing", owned: false });
    this.connect(props.connection);

    const minimum = props.minReadyNodes ?? 1;
    checkInteger(this, "minReadyNodes", minimum, 0);
    if (minimum !== 0) this.stages.nodes._expect(this.homeScope, Check.nodes({ minimum }));

    const problems = props.overrides?.exec ? [] : diagnose(this, props.connection);
    if (problems.length > 0) throw new Error(problems.join("\n"));
  }
}
