/** What a node is like, whichever cloud it is on. */
import type { KubeObject } from "../kube/api";

export const ZONE = "topology.kubernetes.io/zone";
export const INSTANCE_TYPE = "node.kubernetes.io/instance-type";
export const GPU = "nvidia.com/gpu";
export const GIB = 2 ** 30;

export type Labels = Record<string, string>;

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** By the names that the APIs of EKS and GKE give them. */
export const EFFECTS: Record<string, Taint["effect"]> = {
  NO_SCHEDULE: "NoSchedule",
  NO_EXECUTE: "NoExecute",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
};

export const NOT_READY: Taint = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };

/** What pods may use of a node. */
export interface Size {
  readonly cpu: number;
  /** In bytes. */
  readonly memory: number;
  readonly gpus?: number;
}

/** The largest machine that is in common use. It stands for any that is not known, so that no valid app fails. */
export const LARGEST: Size = { cpu: 192, memory: 2048 * GIB, gpus: 8 };

/** Less the least that any of the three clouds keeps for the kubelet. */
export function usable(cpus: number, memoryGib: number, gpus = 0): Size {
  return { cpu: cpus - 0.06, memory: memoryGib * GIB - 350 * 2 ** 20, gpus };
}

export function defaultLabels(name: string): Labels {
  return { "kubernetes.io/hostname": name, ...platformLabels(false, false) };
}

export function platformLabels(isWindows: boolean, isArm: boolean): Labels {
  return { "kubernetes.io/os": isWindows ? "windows" : "linux", "kubernetes.io/arch": isArm ? "arm64" : "amd64" };
}

export function allocatable({ cpu, memory, gpus }: Size, pods: number): Record<string, string> {
  return {
    cpu: `${Math.round(cpu * 1000)}m`,
    memory: `${Math.floor(memory / 1024)}Ki`,
    pods: String(pods),
    "ephemeral-storage": "64Ti",
    ...(gpus && { [GPU]: String(gpus) }),
  };
}

export function sizeOf({ status: { allocatable: has = {} } }: KubeObject): Size {
  return { cpu: amountOf(has.cpu), memory: amountOf(has.memory), gpus: amountOf(has[GPU]) };
}

/** A quantity of Kubernetes as a number. */
export function amountOf(quantity: string | number = 0): number {
  const [, digits, prefix, binary] = /^(.*?)([numkKMGTPE]?)(i?)$/.exec(String(quantity))!;
  return Number(digits) * (binary ? 1024 : 1000) ** (prefix ? "num kMGTPE".indexOf(prefix.replace("K", "k")) - 3 : 0);
}
