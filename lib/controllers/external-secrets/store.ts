export interface SecretStoreOptions {
  /** The ClusterSecretStore's name, for an ExternalSecret's `secretStoreRef`. It cannot be a token. */
  readonly name: string;
  /**
   * The namespaces whose ExternalSecrets may name it.
   * @default - all
   */
  readonly namespaces?: string[];
  /**
   * Hold back the workloads until the store is Ready.
   * @default true
   */
  readonly waitUntilReady?: boolean;
}

export interface AwsSecretStoreOptions extends SecretStoreOptions {
  /**
   * The names of what it may read in the cluster's account. `*` stands for any text, as in `shop/*`.
   * @default - only `arns`
   */
  readonly keys?: string[];
  /**
   * The ARNs of what it may read.
   * @default - only `keys`
   */
  readonly arns?: string[];
  /**
   * Your own KMS keys that encrypt them.
   * @default - they are encrypted with AWS's key
   */
  readonly kmsKeyArns?: string[];
  /**
   * Where they are.
   * @default - the cluster's region
   */
  readonly region?: string;
}

export interface KeyVaultStoreOptions extends SecretStoreOptions {
  /** The resource ID of a vault that uses Azure's role-based access control. */
  readonly vaultId: string;
}

export interface GoogleSecretStoreOptions extends SecretStoreOptions {
  /**
   * The ID of the project whose secrets it may read.
   * @default - the cluster's project
   */
  readonly project?: string;
}

/** @internal */
export type StoreSource =
  | ({ readonly factory: "secretsManager" | "parameterStore" } & AwsSecretStoreOptions)
  | ({ readonly factory: "keyVault" } & KeyVaultStoreOptions)
  | ({ readonly factory: "google" } & GoogleSecretStoreOptions);

/** Secrets in the cluster's cloud. `ExternalSecrets` gets permission to read them, and a ClusterSecretStore. */
export class SecretStore {
  /** AWS Secrets Manager, for EKS. */
  public static secretsManager(options: AwsSecretStoreOptions): SecretStore {
    return new SecretStore({ ...options, factory: "secretsManager" });
  }

  /** AWS Systems Manager's Parameter Store, for EKS. */
  public static parameterStore(options: AwsSecretStoreOptions): SecretStore {
    return new SecretStore({ ...options, factory: "parameterStore" });
  }

  /** The secrets of an Azure key vault, for AKS. */
  public static keyVault(options: KeyVaultStoreOptions): SecretStore {
    return new SecretStore({ ...options, factory: "keyVault" });
  }

  /** Google Cloud's Secret Manager, for GKE. */
  public static google(options: GoogleSecretStoreOptions): SecretStore {
    return new SecretStore({ ...options, factory: "google" });
  }

  /** For an ExternalSecret's `secretStoreRef`. */
  public readonly reference: Record<string, string>;
  /** @internal */
  public readonly _source: StoreSource;

  private constructor(source: StoreSource) {
    this.reference = { kind: "ClusterSecretStore", name: source.name };
    this._source = source;
  }
}
