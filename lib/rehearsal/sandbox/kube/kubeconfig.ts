/** A context with its own cluster and user, whose fields are spelled as in a kubeconfig. */
export interface KubeconfigContext {
  readonly name: string;
  readonly cluster: object;
  readonly user: object;
}

/** The text of a kubeconfig. The first context is the current one. */
export function kubeconfig(contexts: KubeconfigContext[]): string {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": contexts[0].name,
    clusters: contexts.map(({ name, cluster }) => ({ name, cluster })),
    users: contexts.map(({ name, user }) => ({ name, user })),
    contexts: contexts.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
  };
  return `${JSON.stringify(config, undefined, 2)}\n`;
}
