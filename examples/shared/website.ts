export interface Website {
  readonly host: string;
  readonly ingressClassName: string;
  readonly annotations: Record<string, string>;
  readonly nodeSelector?: Record<string, string>;
}

/** nginx behind an Ingress with TLS. */
export function website({ host, ingressClassName, annotations, nodeSelector }: Website): Record<string, unknown>[] {
  const name = host.split(".")[0];
  const labels = { app: name };
  const pod = { nodeSelector, containers: [{ name: "nginx", image: "nginx:1.29" }] };
  const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name, port: { number: 80 } } } }];
  return [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
    { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: labels, ports: [{ port: 80 }] } },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { name, annotations },
      spec: {
        ingressClassName,
        tls: [{ hosts: [host], secretName: `${name}-tls` }],
        rules: [{ host, http: { paths } }],
      },
    },
  ];
}
