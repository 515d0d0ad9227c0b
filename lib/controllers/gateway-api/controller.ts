import { Construct } from "constructs";
import { Check, Controller, ICluster, Manifest, Trap, Traps } from "../..";
import { fail, requireKnown } from "../../util/errors";
import { isAtHome } from "../support/chart";
import { isGke } from "../support/platform";
import { download } from "./download";

/** The project publishes no chart, so its standard channel comes from its source. */
const SOURCE = "https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/v1.6.1/config/crd/standard";
const KINDS =
  "backendtlspolicies gatewayclasses gateways grpcroutes httproutes listenersets referencegrants tcproutes tlsroutes udproutes";
/** Of those files in that order, each followed by a line `---`. */
const SHA256 = "6c772cb012deab3a23387ade6224ef7e1e7f2cc019389bdebd3de4432b43bf83";
const GROUP = "gateway.networking.k8s.io";

export interface GatewayApiProps {
  /** The cluster that needs the CRDs. */
  readonly cluster: ICluster;
  /**
   * Your own copy, such as a release's `standard-install.yaml`. A relative path starts at cdktf.json.
   * @default - the standard channel of the pinned version, which synth downloads once and checks against its checksum
   */
  readonly files?: string[];
  /**
   * With `false` it only waits for the CRDs, which the platform or another app installs.
   * @default - true, except on GKE, unless the cluster was created here without `gatewayApi`
   */
  readonly install?: boolean;
  /**
   * Take over CRDs that were installed by hand. They then stay on destroy.
   * @default false - the deploy fails if they exist
   */
  readonly adopt?: boolean;
}

/** What a controller takes that can work with the Gateway API. */
export interface GatewayApiOptions {
  /**
   * Turns on its support for the Gateway API, and installs it after these CRDs.
   * @default - as the chart has it
   */
  readonly gatewayApi?: GatewayApi;
}

/** The Gateway API's CRDs, in `plugins`. No controller's chart brings them, as several may share them. */
export class GatewayApi extends Construct {
  /** Holds the CRDs, unless something else installs them. */
  public readonly manifest?: Manifest;

  public constructor(scope: Construct, id: string, props: GatewayApiProps) {
    super(scope, id);
    const { cluster, files, adopt } = props;
    const byGke = isGke(cluster) ? cluster.gatewayApi : false;
    const { install = files ? !byGke : byGke === false } = props;
    requireKnown(this, "install", install);
    if (byGke && (install || files)) {
      fail(this, "GKE installs this cluster's CRDs, and would undo yours.", "Leave out install and files.");
    }
    if (files && !install) fail(this, "files is set, but install is false.", "Leave out one of them.");

    const isHome = isAtHome(cluster, this);
    const stage = isHome ? cluster.stages.plugins : cluster.stages.controllers;
    stage.add(this);
    if (install) {
      const urls = KINDS.split(" ").map((plural) => `${SOURCE}/${GROUP}_${plural}.yaml`);
      const source = { files: files ?? [download(this, urls, SHA256)] };
      this.manifest = new Manifest(this, "crds", { cluster, stage, adopt, ...source });
      Traps.accept(this.manifest, Trap.WAITS_BEFORE_NODES, "CRDs are established without a node.");
    }
    const crds = install ? [] : ["gatewayclasses", "gateways", "httproutes"].map((plural) => `${plural}.${GROUP}`);
    // A contract in `plugins` is checked only after the controllers that need these have been installed.
    if (isHome && !cluster.orderingOnly) cluster.stages.nodes.addCheck(...crds.map(Check.crd));
    new Controller(this, "controller", {
      cluster,
      crds: isHome ? [] : crds,
      provides: ["gateway-api"],
      conflicts: ["gateway-api"],
    });
  }
}
