/** What the program is told about charts and manifests. The rules of ./input.ts hold here too. */
import { type CheckInput, type DrainInput, LedgerInput, type ReleaseInput, SessionInput, TeardownInput } from "./input";

/** The stages that can hold releases, in the order of a deploy. */
export const RELEASE_STAGES = ["plugins", "nodes", "controllers", "config", "workloads"];

/** No release deletes these, as `group/kind`. They hold data, or what others put there. */
export const DATA_KINDS = [
  "/PersistentVolumeClaim",
  "/PersistentVolume",
  "apiextensions.k8s.io/CustomResourceDefinition",
  "/Namespace",
];

/** These hold the stack's random ID: on each object of its releases, on its ledger, and on its steps' tickets. */
export const STACK_LABEL = "kube-lifecycle/stack";
export const LEDGER_LABEL = "kube-lifecycle/ledger";
export const TICKET_LABEL = "kube-lifecycle/ticket";

/** The keys of the ledger, a ConfigMap that the program writes and that Terraform reads in each plan. */
export const LEDGER = {
  /** Followed by a stage's name: the fingerprint of its releases at the last deploy that finished. */
  stage: "stage.",
  /** Followed by `<namespace>.<name>`: a `LedgerEntry` as JSON. */
  release: "release.",
  /** Followed by a stage's name: a hash of the members and checks with which its probe last passed. */
  probe: "probe.",
  /** Changes with each deploy that removes a release. */
  removal: "removal",
  /** Followed by a name: the stack has had objects in that namespace. */
  namespace: "namespace.",
  /** The stack's name, its workspace, and the hash of where its state is kept. */
  state: "state",
  /** "true" once every release in the stack's state has been stamped. */
  stamped: "stamped",
  /** "true" once a deploy has started with them stamped, and so has dropped the guards on their addresses. */
  unguarded: "unguarded",
} as const;

/** On a marker that was created together with a ledger, so that the stack has no release without a stamp. */
export const STAMPED_LABEL = "kube-lifecycle/stamped";

export interface LedgerEntry {
  readonly id: string;
  readonly stage: string;
  /** The construct's. */
  readonly path?: string;
  /** No deploy has finished since its first install, so Terraform may have no state for it. */
  readonly fresh?: boolean;
  /** It was there before the stack, and stays after it. */
  readonly adopted?: boolean;
  /** The chart's version. */
  readonly version?: string;
}

/** A chart or manifest in today's code. */
export interface DeclaredRelease extends Partial<ReleaseInput> {
  readonly path: string;
  readonly stack: string;
  readonly stage: string;
  /** Changes whenever Terraform would uninstall it: with its address, its name or its namespace. */
  readonly id: string;
  /** Changes with any edit. */
  readonly fingerprint: string;
  /** Tells which chart it is, whatever the version. Absent for a manifest. */
  readonly chart?: string;
  /** As `group/kind/namespace/name`. The namespace is a guess for a kind that may have none. */
  readonly objects: string[];
  /** It may hold other objects too: a chart's are known only once it is rendered, and a token's only to Terraform. */
  readonly open?: "chart" | "token";
  /** Creating it takes over a release of its name. With no version, only the stack's own ledger says which to use. */
  readonly upgrades?: "anywhere" | "in its stack";
  /** An import or a move brings it into state, so a release of its name is the stack's own even without a stamp. */
  readonly imported?: boolean;
  readonly adopt?: boolean;
  readonly deleteAdopted?: boolean;
  readonly recreate?: boolean;
  readonly upgradeCrds?: boolean;
  /** The user has turned off the inference of its contract. */
  readonly uninferred?: boolean;
  /** Others wait until its webhooks and APIServices answer. */
  readonly serves?: boolean;
  /** It has an `operator-guard`. */
  readonly guarded?: boolean;
  /** Where a chart that is shipped with the stack is, from the stack's folder. */
  readonly localChart?: string;
  /** Of a chart in a repository. */
  readonly version?: string;
  readonly holdsSecrets?: boolean;
  readonly timeoutSeconds: number;
}

/**
 * What today's code declares for one cluster, over all stacks. The program reads it from the `//` comment of
 * cdk.tf.json, under `kubeLifecycleInventory` and the cluster's path, as a destroy step can be given no large input.
 */
export interface Inventory {
  /** The stack that this copy is in. */
  readonly stack: string;
  /** For each stack, a hash of where its state is kept. That tells this deployment of the app from another. */
  readonly stacks: Record<string, string>;
  readonly releases: DeclaredRelease[];
  /** The IDs of this stack's patches. */
  readonly patches?: string[];
  readonly harmlessKinds: string[];
  /** The starts of the finalizers that controllers have declared, and that their own guards see to. */
  readonly finalizers: string[];
  /** The kinds of controllers' rules whose objects take along what they deployed. */
  readonly cascades: { readonly kind: string; readonly finalizer: string }[];
  /** The home stack's drain, unless that holds a token. Null: there is none. */
  readonly drain?: DrainInput | null;
  readonly diskLoss?: TeardownInput["diskLoss"];
}

/**
 * `leave` runs before a deploy uninstalls a release, and `last-teardown` after a destroy has uninstalled them all.
 * `permit` runs at the start of a whole destroy, and `resume` in the first deploy after one.
 */
export interface StackInput extends SessionInput {
  readonly ledger: LedgerInput;
  /** For `resume`. */
  readonly drain?: DrainInput;
  /** For `last-teardown`: the nodes have gone by then, so nothing is waited for. */
  readonly withoutNodes?: boolean;
}

/** `prepare` runs before a stage's releases when one of them changes, and `watch` beside them. `finish` runs after all of them. */
export interface DeployInput extends StackInput {
  /** The step's own ConfigMap. The program deletes it, so that Terraform forgets the step and can run it anew. */
  readonly ticket?: string;
  /** For `prepare` and `watch`. */
  readonly stage?: string;
  /** For `reprobe`. */
  readonly subject?: string;
  readonly checks?: CheckInput[];
  /** For `finish` and `reprobe`: what the ledger is to hold. */
  readonly done?: Record<string, string>;
}

/** `preview-destroy` reads a list of these from standard input, last stack first, and prints a list of `Outcome`s. */
export interface PreviewInput {
  readonly stack: string;
  readonly directory: string;
  /** The destroy steps in Terraform's state. */
  readonly steps: { readonly command: string; readonly input: SessionInput; readonly secrets?: unknown }[];
  /** What Terraform itself deletes in each cluster: objects of the kubernetes provider, and releases. */
  readonly managed: ManagedInput[];
}

export interface ManagedInput {
  readonly cluster: string;
  readonly stage: string;
  readonly address: string;
  readonly uid?: string;
  readonly release?: ReleaseInput;
}

/** What a destroy would do about one object. */
export interface Outcome {
  readonly action: "delete" | "suspend" | "leave" | "block";
  readonly stack: string;
  /** As `group/kind`. */
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly reason: string;
}
