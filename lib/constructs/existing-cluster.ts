import { Construct } from "constructs";
import { ClusterConnection } from "../connection/cluster-connection";
import { diagnose } from "../connection/diagnose";
import { ClusterOptions, ExistingClusterOptions } from "../model/cluster-options";
import { ClusterBase } from "./cluster";

/** What `ExistingCluster` takes. */
export interface ExistingClusterProps extends ClusterOptions, ExistingClusterOptions {
  /** The connection, for the providers, the probes and the drain alike. */
  readonly connection: ClusterConnection;
}

/** A cluster that something else created: OpenShift, on-premises, k3s and the like. */
export class ExistingCluster extends ClusterBase {
  public constructor(scope: Construct, id: string, props: ExistingClusterProps) {
    super(scope, id, props, { platform: "existing", owned: false });
    this.connect(props.connection);
    this.expectReadyNodes(props);

    const problems = props.overrides?.exec ? [] : diagnose(this, props.connection);
    if (problems.length > 0) throw new Error(problems.join("\n"));
  }
}
