/** The stages in order. A stage's index is its position here, and the checkpoint of the same index follows it. */
export const STAGES = ["cluster", "plugins", "nodes", "controllers", "config", "workloads"] as const;
export const CHECKPOINTS = ["cluster", "plugins", "nodes", "controllers", "ready"] as const;
export const CHECKPOINT_IDS = [
  "cluster_ready",
  "plugins_ready",
  "nodes_ready",
  "controllers_ready",
  "kubernetes_ready",
] as const;

export const [CLUSTER, PLUGINS, NODES, CONTROLLERS, CONFIG, WORKLOADS] = [0, 1, 2, 3, 4, 5];
