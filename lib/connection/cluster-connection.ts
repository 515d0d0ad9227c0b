import { SecretValue } from "./secret-value";

/** How to reach an API server that cannot be dialled directly. */
export interface RouteOptions {
  /**
   * An `http://`, `https://` or `socks5://` proxy that tunnels to the API server.
   * @default - the kubeconfig's if there is one, else `HTTPS_PROXY` from the environment
   */
  readonly proxyUrl?: string;
  /**
   * The name to expect in the API server's certificate.
   * @default - the host's name
   */
  readonly tlsServerName?: string;
}

/** How to verify the API server's certificate. */
export interface TrustOptions extends RouteOptions {
  /**
   * The authority that signed the API server's certificate, as PEM or base64 of PEM.
   * @default - `caCertificateFile`, else the kubeconfig's if there is one, else the system's authorities
   */
  readonly caCertificate?: string;
  /**
   * A file that holds that authority, read on every run.
   * @default - `caCertificate`
   */
  readonly caCertificateFile?: string;
}

/** An API server that no kubeconfig describes. */
export interface ServerOptions extends TrustOptions {
  /** The API server, such as `https://api.example.com:6443`. */
  readonly host: string;
}

/** What `ClusterConnection.fromKubeconfig` takes. */
export interface KubeconfigOptions extends TrustOptions {
  /**
   * Merged as kubectl does: the first file that defines a name wins. An entry may itself be a `KUBECONFIG` list.
   * @default - `KUBECONFIG` at synth, else `~/.kube/config`
   */
  readonly paths?: string[];
  /**
   * The context that names the cluster and the user.
   * @default - the current context. A plan fails if that has moved to another cluster since the first deploy.
   */
  readonly context?: string;
}

/** What `ClusterConnection.fromClientCertificate` takes. */
export interface ClientCertificateOptions extends ServerOptions {
  /**
   * As PEM or base64 of PEM.
   * @default - `clientCertificateFile`
   */
  readonly clientCertificate?: string;
  /**
   * Read on every run, so it can be rotated along with a key in a file.
   * @default - `clientCertificate`
   */
  readonly clientCertificateFile?: string;
  /** The certificate's private key. */
  readonly clientKey: SecretValue;
}

/** What `ClusterConnection.fromToken` takes. */
export interface TokenOptions extends ServerOptions {
  /** A bearer token. It must still be valid at the time of a destroy. */
  readonly token: SecretValue;
}

/** A client-go credential plugin. */
export interface ExecPlugin {
  /** A program on `PATH`, or its path, wherever Terraform runs. */
  readonly command: string;
  /**
   * Its arguments. These are written into the synthesized JSON: pass no secret.
   * @default - none
   */
  readonly args?: string[];
  /**
   * Added to Terraform's own environment. These are written into the synthesized JSON: pass no secret.
   * @default - none
   */
  readonly env?: Record<string, string>;
  /**
   * The version of the `ExecCredential` that it prints.
   * @default "client.authentication.k8s.io/v1beta1"
   */
  readonly apiVersion?: string;
}

/** What `ClusterConnection.fromExec` takes. */
export interface ExecOptions extends ServerOptions {
  /** The plugin that prints credentials. */
  readonly exec: ExecPlugin;
}

/** For private clusters and tunnels. They apply to the providers and to the probes alike. */
export interface ConnectionOverrides extends RouteOptions {
  /**
   * Where to dial instead, such as `https://127.0.0.1:8443`. The certificate is still checked against the real name.
   * @default - the cluster's own endpoint
   */
  readonly endpoint?: string;
  /**
   * Another program to run with the credential plugin's arguments, such as a wrapper or a full path.
   * @default - the plugin's own command
   */
  readonly execCommand?: string;
  /**
   * Another credential plugin altogether. It also takes the place of a token, a certificate or a kubeconfig's user.
   * @default - the cluster's own connection
   */
  readonly exec?: ExecPlugin;
}

export type ConnectionKind = "kubeconfig" | "clientCertificate" | "token" | "exec";
export type ConnectionSpec = Partial<KubeconfigOptions & ClientCertificateOptions & TokenOptions & ExecOptions>;

/** The address of a cluster, and the credentials for it. */
export class ClusterConnection {
  /** By a context of kubeconfig files. */
  public static fromKubeconfig(options: KubeconfigOptions = {}): ClusterConnection {
    return new ClusterConnection("kubeconfig", options);
  }

  /** By a client certificate and its key. */
  public static fromClientCertificate(options: ClientCertificateOptions): ClusterConnection {
    return new ClusterConnection("clientCertificate", options);
  }

  /** By a long-lived bearer token, such as a service account's. */
  public static fromToken(options: TokenOptions): ClusterConnection {
    return new ClusterConnection("token", options);
  }

  /** By a credential plugin, which fetches fresh credentials for each run. */
  public static fromExec(options: ExecOptions): ClusterConnection {
    return new ClusterConnection("exec", options);
  }

  /** @internal */
  public readonly _kind: ConnectionKind;
  /** @internal */
  public readonly _spec: ConnectionSpec;

  private constructor(kind: ConnectionKind, spec: ConnectionSpec) {
    this._kind = kind;
    this._spec = spec;
  }
}
