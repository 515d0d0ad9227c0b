/** The nodes' operating system. */
export enum GkeImageType {
  /** Container-Optimized OS. */
  COS = "COS_CONTAINERD",
  /** Ubuntu. */
  UBUNTU = "UBUNTU_CONTAINERD",
  /** Windows Server. The cluster needs a Linux pool too, and `dataplaneV2: false`. */
  WINDOWS = "WINDOWS_LTSC_CONTAINERD",
}

/** Which NVIDIA driver GKE installs. */
export enum GkeGpuDriver {
  /** The default for the node's version. */
  DEFAULT = "DEFAULT",
  /** The latest for the node's version. Only on Container-Optimized OS. */
  LATEST = "LATEST",
  /** None. Install your own. */
  NONE = "INSTALLATION_DISABLED",
}

/** Each node's GPUs. */
export interface GkeGpu {
  /** Such as "nvidia-l4". It must suit the machine type. */
  readonly type: string;
  /**
   * How many each node has.
   * @default 1
   */
  readonly count?: number;
  /**
   * The driver that GKE installs.
   * @default GkeGpuDriver.DEFAULT
   */
  readonly driver?: GkeGpuDriver;
}
