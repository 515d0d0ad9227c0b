import type { KubernetesClusterDefaultNodePool } from "@cdktf/provider-azurerm/lib/kubernetes-cluster";
import { IConstruct } from "constructs";
import { hcl } from "../terraform/text";
import { checkInteger, checkPattern, fail, isKnown, requireKnown } from "../util/errors";
import { isOpaque } from "../util/tokens";
import { AksPoolOptions } from "./pool-options";

const under = (prefix: string, names: string): string[] => names.split(" ").map((name) => `${prefix}${name}`);
const [PORT_RANGE, REUSE] = ["net.ipv4.ip_local_port_range", "net.ipv4.tcp_tw_reuse"];
/** AKS takes no others. The provider's field for each is its name in camel case. */
const SYSCTLS = [
  ...under("fs.", "aio-max-nr file-max inotify.max_user_watches nr_open"),
  "kernel.threads-max",
  ...under("net.core.", "netdev_max_backlog optmem_max rmem_default rmem_max somaxconn wmem_default wmem_max"),
  ...under("net.ipv4.neigh.default.gc_thresh", "1 2 3"),
  ...under(
    "net.ipv4.tcp_",
    "fin_timeout keepalive_intvl keepalive_probes keepalive_time max_syn_backlog max_tw_buckets",
  ),
  ...under("net.netfilter.nf_conntrack_", "buckets max"),
  ...under("vm.", "max_map_count swappiness vfs_cache_pressure"),
  PORT_RANGE,
  REUSE,
];

/** The kubelet's and the kernel's settings. Adding either block rotates the pool, so each is there only if asked for. */
export function nodeSettings(scope: IConstruct, options: AksPoolOptions): Partial<KubernetesClusterDefaultNodePool> {
  const { staticCpuManager, podPidsLimit: podMaxPid, sysctls, transparentHugePages: transparentHugePage } = options;
  requireKnown(scope, "staticCpuManager", staticCpuManager);
  checkInteger(scope, "podPidsLimit", podMaxPid, 1);
  checkPattern(
    scope,
    "transparentHugePages",
    transparentHugePage,
    /^(always|madvise|never)$/,
    "always, madvise or never",
  );
  const cpuManagerPolicy = staticCpuManager ? "static" : undefined;
  const sysctlConfig = sysctls && sysctlFields(scope, sysctls);
  return {
    kubeletConfig: (cpuManagerPolicy ?? podMaxPid) === undefined ? undefined : { cpuManagerPolicy, podMaxPid },
    linuxOsConfig:
      (sysctlConfig ?? transparentHugePage) === undefined ? undefined : { sysctlConfig, transparentHugePage },
  };
}

function sysctlFields(scope: IConstruct, sysctls: Record<string, string>): object | undefined {
  if (isOpaque(sysctls)) fail(scope, "sysctls is a token.", "List each setting; its value may be a token.");
  const fields = Object.entries(sysctls).flatMap(([name, value]): [string, unknown][] => {
    if (!SYSCTLS.includes(name)) {
      fail(scope, `sysctls has "${name}", which AKS does not let you set.`, `Use any of: ${SYSCTLS.join(", ")}.`);
    }
    const field = name.replace(/[._-](\w)/g, (_, letter: string) => letter.toUpperCase());
    const [pattern, rule] = name === PORT_RANGE ? [/^\d+ \d+$/, 'two ports, as in "32768 60999"'] : [/^\d+$/, "digits"];
    checkPattern(scope, `sysctls["${name}"]`, value, pattern, rule);
    const part = (index: number): unknown =>
      isKnown(value) ? Number(value.split(" ")[index]) : hcl`split(" ", ${value})[${index}]`;
    if (name === REUSE) return [[field, isKnown(value) ? value !== "0" : hcl`tonumber(${value}) != 0`]];
    if (name !== PORT_RANGE) return [[field, part(0)]];
    return ["Min", "Max"].map((end, index) => [field + end, part(index)]);
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
