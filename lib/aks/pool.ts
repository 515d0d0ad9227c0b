import type { KubernetesClusterDefaultNodePool } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { IConstruct } from "constructs";
import { Check } from "../model/check";
import { Stage } from "../model/stage";
import { rollTimeout } from "../steps/roll-timeout";
import { deepText, mergeMaps } from "../terraform/text";
import { checkBounds, checkInteger, checkPattern, fail, isKnown } from "../util/errors";
import { shortHash } from "../util/names";
import { checkNodeLabels } from "../util/node-labels";
import { withoutTokens } from "../util/tokens";
import { AksClusterProps } from "./cluster-props";
import { nodeSettings } from "./node-settings";
import { AksNodePoolOptions, AksOsSku, AksSystemPoolOptions } from "./pool-options";
import { checkPoolVersion, VersionPolicy } from "./versions";

export const AKS_LABEL_PREFIX = "kubernetes.azure.com/";
export const POOL_LABEL = `${AKS_LABEL_PREFIX}agentpool`;
const DRAIN_MINUTES = 30;

export interface PoolDefaults extends VersionPolicy {
  readonly tags?: Record<string, string>;
  readonly minSize: number;
}

/** One pool's checked settings. Terraform has them in two places: in the cluster, and in a resource of their own. */
export class Pool {
  public readonly name: string;
  /** The name of the copy that carries the pods while the pool is rebuilt. */
  public readonly temporaryName: string;
  public readonly minSize: number;
  private readonly maxSize: number;
  private readonly maxSurge: string;

  public constructor(
    private readonly scope: IConstruct,
    public readonly label: string,
    public readonly options: AksNodePoolOptions,
    private readonly defaults: PoolDefaults,
  ) {
    const { name = label, maxSize, maxSurge = "10%" } = options;
    this.name = name;
    const [stem, length] = this.isWindows ? [2, 6] : [8, 12];
    const temporary = isKnown(name) ? name.slice(0, stem) + shortHash(name).slice(0, 4) : `tmp${shortHash(label)}`;
    this.temporaryName = temporary.slice(0, length);
    this.minSize = options.minSize ?? (isKnown(maxSize) ? Math.min(defaults.minSize, maxSize) : defaults.minSize);
    this.maxSize = maxSize ?? this.minSize;
    this.maxSurge = maxSurge;
    this.check();
  }

  /** The maximum size plus surge, or 0 when that is not known at synth. */
  public get peakSize(): number {
    if (!isKnown(this.maxSize)) return 0;
    if (this.options.spot || !isKnown(this.maxSurge)) return this.maxSize;
    const amount = parseInt(this.maxSurge);
    return this.maxSize + (this.maxSurge.endsWith("%") ? Math.ceil((this.maxSize * amount) / 100) : amount);
  }

  /** AKS drains as many nodes at a time as the pool surges. A rotation drains them all twice. */
  public get timeouts(): { update: string; delete: string } {
    const { drainTimeoutMinutes } = this.options;
    const minutes = (isKnown(drainTimeoutMinutes) ? drainTimeoutMinutes : DRAIN_MINUTES) + 10;
    const surge = isKnown(this.maxSize) ? this.peakSize - this.maxSize : 1;
    return { update: rollTimeout(this.maxSize, surge, 2 * minutes), delete: rollTimeout(this.maxSize, surge, minutes) };
  }

  public get isWindows(): boolean {
    return this.options.osSku === AksOsSku.WINDOWS_2022;
  }

  public get autoscales(): boolean {
    return this.minSize !== this.maxSize;
  }

  /** Azure's sizes with a GPU are the N series. */
  public get mayHaveGpus(): boolean {
    return !isKnown(this.options.vmSize) || /^Standard_N/i.test(this.options.vmSize);
  }

  public settings(subnetId: string | undefined): KubernetesClusterDefaultNodePool {
    const { options, defaults, minSize, maxSize } = this;
    const scaled = { autoScalingEnabled: true, minCount: minSize, maxCount: maxSize };
    // Dropping a drain timeout that was once set replaces the pool, or the whole cluster. So it is always there.
    const upgradeSettings = {
      maxSurge: this.maxSurge,
      drainTimeoutInMinutes: options.drainTimeoutMinutes ?? DRAIN_MINUTES,
    };
    return deepText({
      // With no count in the configuration, Terraform takes the autoscaler's as it finds it.
      ...(this.autoscales ? scaled : { nodeCount: minSize }),
      ...nodeSettings(this.scope, options),
      name: this.name,
      temporaryNameForRotation: this.temporaryName,
      vmSize: options.vmSize,
      vnetSubnetId: subnetId,
      zones: options.zones,
      orchestratorVersion: options.version ?? defaults.version,
      nodeLabels: options.labels ?? {},
      hostEncryptionEnabled: options.hostEncryption,
      osDiskSizeGb: options.diskSizeGb,
      osDiskType: options.osDiskType,
      osSku: options.osSku,
      maxPods: options.maxPods,
      upgradeSettings: options.spot ? undefined : upgradeSettings,
      tags: mergeMaps(defaults.tags, options.tags),
    });
  }

  /** Makes the stage wait for the pool's minimum of Ready nodes, and for the end of any rotation. */
  public expectNodes(stage: Stage, owner: IConstruct, name: string = this.name): void {
    stage._expect(owner, {
      _input: { type: "rotation", pool: this.name, copy: this.temporaryName, settings: this.rotated },
    });
    if (this.minSize === 0) return;
    const labels = { [POOL_LABEL]: name };
    stage._expect(owner, Check.nodes({ group: this.name, labels, minimum: this.minSize }));
  }

  /** A hash of what the provider rotates the pool for. */
  private get rotated(): string {
    const { vmSize, zones, maxPods, osDiskSizeGb, osDiskType, hostEncryptionEnabled, kubeletConfig, linuxOsConfig } =
      this.settings(undefined);
    const { subnet, criticalAddonsOnly }: AksNodePoolOptions & AksSystemPoolOptions = this.options;
    const machine = [vmSize, maxPods, osDiskSizeGb, osDiskType, hostEncryptionEnabled, kubeletConfig, linuxOsConfig];
    return shortHash(withoutTokens([...machine, zones, subnet?.node.id, criticalAddonsOnly]));
  }

  private check(): void {
    const { scope, options, minSize, maxSize } = this;
    const nameRule = "a lower-case letter, then up to 11 lower-case letters or digits, with no hyphen";
    checkPattern(scope, "The pool's name", this.name, /^[a-z][a-z0-9]{0,11}$/, nameRule);
    if (this.isWindows) {
      checkPattern(scope, "The name of a Windows pool", this.name, /^.{1,6}$/, "at most 6 characters");
      const linuxOnly = (["sysctls", "transparentHugePages"] as const).find((prop) => options[prop] !== undefined);
      if (linuxOnly) fail(scope, `${linuxOnly} is set on a Windows pool.`, "Remove it.");
    }
    checkPattern(scope, "vmSize", options.vmSize ?? "", /^\w+_[\w-]+$/, 'a size such as "Standard_D4s_v5"');
    checkInteger(scope, "minSize", minSize, 0, 1000);
    checkInteger(scope, "maxSize", maxSize, 0, 1000);
    checkBounds(scope, { minSize, maxSize });
    checkInteger(scope, "maxPods", options.maxPods, 10, 250);
    checkInteger(scope, "diskSizeGb", options.diskSizeGb, 30, 2048);
    checkInteger(scope, "drainTimeoutMinutes", options.drainTimeoutMinutes, 1, 1440);
    const surge = /^([1-9]\d*|([1-9]\d?|100)%)$/;
    checkPattern(scope, "maxSurge", options.maxSurge, surge, 'a count such as "2", or a share from "1%" to "100%"');
    for (const zone of isKnown(options.zones) ? options.zones : []) {
      checkPattern(scope, "A zone", zone, /^\d$/, `a zone's number, such as "1"`);
    }
    checkNodeLabels(scope, options.labels, /^(kubernetes\.azure\.com\/|agentpool$)/);
    checkPoolVersion(scope, options.version, this.defaults);
  }
}

/** The pool that is created with the cluster. */
export function systemPool(scope: IConstruct, props: AksClusterProps): Pool {
  const { vmSize = "Standard_D4s_v5", minSize, maxSize } = props.systemPool ?? {};
  checkInteger(scope, "systemPool.minSize", minSize, 1, 1000);
  checkInteger(scope, "systemPool.maxSize", maxSize, 1, 1000);
  if (isKnown(vmSize) && /^Standard_B/i.test(vmSize)) {
    fail(scope, `systemPool.vmSize is "${vmSize}", but a system pool cannot be B-series.`, 'Use "Standard_D4s_v5".');
  }
  if (props.systemPool?.osSku === AksOsSku.WINDOWS_2022) {
    fail(scope, "systemPool.osSku is Windows, but a system pool runs Linux.", "Add a Windows pool with addNodePool.");
  }
  const { version, upgradeChannel, tags } = props;
  return new Pool(scope, "system", { ...props.systemPool, vmSize }, { minSize: 2, version, upgradeChannel, tags });
}
