import { connect, createServer } from "node:tls";
import type { KubeCluster } from "../kube/cluster";
import type { KeyPair } from "../support/authority";
import { listen, splice } from "../support/network";

export const dnsName = (clusterName: string) => `gke-${clusterName}.sandbox.gke.goog`;

/** Google's front end. It has a certificate of a public authority, not the cluster's. Returns its port. */
export async function startDnsEndpoint(kube: KubeCluster, pair: KeyPair, isOpen: () => boolean): Promise<number> {
  const server = createServer({ cert: pair.certificate, key: pair.key }, (client) => {
    if (!isOpen()) return void client.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
    kube.timeline.record("dns endpoint used");
    splice(client, connect({ host: "127.0.0.1", port: Number(new URL(kube.host).port), ca: kube.caCertificate }));
  });
  const { port, close } = await listen(server);
  kube.onStop(close);
  return port;
}
