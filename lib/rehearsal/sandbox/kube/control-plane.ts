import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { KeyPair } from "../support/authority";
import { freePort } from "../support/network";
import { type SandboxProcess, startProcess } from "../support/process";
import { toolchain } from "../support/toolchain";
import { waitFor } from "../support/wait";
import { KubeApi } from "./api";
import { kubeconfig } from "./kubeconfig";

// No node lifecycle controller: stand-in nodes send no heartbeat, and it would evict their pods.
const CONTROLLERS = [
  "clusterrole-aggregation",
  "daemonset",
  "deployment",
  "disruption",
  "endpointslice",
  "ephemeral-volume",
  "garbage-collector",
  "job",
  "namespace",
  "persistentvolume-binder",
  "persistentvolume-protection",
  "persistentvolumeclaim-protection",
  "replicaset",
  "serviceaccount",
  "serviceaccount-token",
  "statefulset",
];

interface ControlPlaneOptions {
  readonly dir: string;
  readonly ca: string;
  readonly serving: KeyPair;
  readonly adminToken: string;
  /** Where the API server asks about any other token. */
  readonly tokenReviewUrl: string;
  readonly controllers: string[];
  readonly apiServerArgs: string[];
}

export interface ControlPlane {
  readonly port: number;
  readonly api: KubeApi;
  readonly processes: SandboxProcess[];
  /** A pod may name a scheduler of its own, whose container does not run. A further kube-scheduler takes that name. */
  ensureScheduler(name: string): void;
  stop(): Promise<void>;
}

/** Starts etcd, kube-apiserver, kube-controller-manager and kube-scheduler, and waits until the first three work. */
export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { dir, ca, serving, adminToken } = options;
  const { bin } = await toolchain("kubernetes");
  const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
  const [host, etcd, peer] = [
    `https://127.0.0.1:${port}`,
    `http://127.0.0.1:${etcdPort}`,
    `http://127.0.0.1:${peerPort}`,
  ];
  const api = new KubeApi({ host, ca, token: adminToken });
  const processes: SandboxProcess[] = [];

  const file = (name: string, content: string) => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  // Rarer garbage collection on one thread: more memory, and much less CPU.
  const env = { GOGC: "300", GOMAXPROCS: "1" };
  const run = (program: string, args: string[]) => processes.push(startProcess(join(bin, program), args, { env }));
  const until = (path: string) =>
    waitFor(`${path} on the new control plane`, () => {
      const dead = processes.find((process) => !process.running);
      if (dead) throw new Error(`The control plane did not start:\n${dead.output.slice(-4000)}`);
      return api.get(path).catch(() => false);
    });
  const stop = async () => {
    api.close();
    await Promise.all(processes.map((process) => process.stop()));
  };

  try {
    run("etcd", [
      `--data-dir=${join(dir, "etcd")}`,
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      "--unsafe-no-fsync",
      "--logger=zap",
      "--log-level=error",
    ]);
    const caFile = file("ca.crt", ca);
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const accountKey = file("service-account.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
    const reviewer = kubeconfig([{ name: "review", cluster: { server: options.tokenReviewUrl }, user: {} }]);
    run("kube-apiserver", [
      `--etcd-servers=${etcd}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      `--secure-port=${port}`,
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=10.96.0.0/16",
      `--tls-cert-file=${file("serving.crt", serving.certificate)}`,
      `--tls-private-key-file=${file("serving.key", serving.key)}`,
      `--client-ca-file=${caFile}`,
      `--token-auth-file=${file("tokens.csv", `${adminToken},sandbox-admin,0,system:masters\n`)}`,
      `--authentication-token-webhook-config-file=${file("token-review.json", reviewer)}`,
      "--authentication-token-webhook-version=v1",
      "--authentication-token-webhook-cache-ttl=0s",
      "--authorization-mode=RBAC",
      "--service-account-issuer=https://kubernetes.default.svc",
      `--service-account-key-file=${accountKey}`,
      `--service-account-signing-key-file=${accountKey}`,
      // Only the node lifecycle controller would lift this plugin's taint. The stand-in kubelet does both.
      "--disable-admission-plugins=TaintNodesByCondition",
      "--enable-admission-plugins=ExtendedResourceToleration",
      "--allow-privileged",
      "--enable-priority-and-fairness=false",
      "--watch-cache=false",
      "--profiling=false",
      ...options.apiServerArgs,
    ]);
    await until("/readyz");

    const cluster = { server: host, "certificate-authority": caFile };
    const access = file("manager.json", kubeconfig([{ name: "manager", cluster, user: { token: adminToken } }]));
    run("kube-controller-manager", [
      `--kubeconfig=${access}`,
      `--controllers=${[...CONTROLLERS.map((name) => `${name}-controller`), ...options.controllers].join(",")}`,
      `--service-account-private-key-file=${accountKey}`,
      `--root-ca-file=${caFile}`,
      `--flex-volume-plugin-dir=${join(dir, "flex")}`,
      "--secure-port=0",
      "--leader-elect=false",
      "--kube-api-qps=1000",
      "--kube-api-burst=2000",
      "--profiling=false",
    ]);
    const schedulers = new Set<string>();
    const ensureScheduler = (name: string) => {
      if (schedulers.has(name)) return;
      schedulers.add(name);
      run("kube-scheduler", [
        `--config=${file(`scheduler-${schedulers.size}.json`, schedulerConfig(name, access))}`,
        "--secure-port=0",
        // No driver runs that could publish a device.
        "--feature-gates=DynamicResourceAllocation=false",
        "--pod-max-in-unschedulable-pods-duration=5s",
      ]);
    };
    ensureScheduler("default-scheduler");
    await until("/api/v1/namespaces/default/serviceaccounts/default");
    return { port, api, processes, ensureScheduler, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function schedulerConfig(schedulerName: string, kubeconfigFile: string): string {
  return JSON.stringify({
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    clientConnection: { kubeconfig: kubeconfigFile, qps: 1000, burst: 2000 },
    leaderElection: { leaderElect: false },
    enableProfiling: false,
    parallelism: 1,
    podInitialBackoffSeconds: 1,
    podMaxBackoffSeconds: 1,
    profiles: [{ schedulerName }],
  });
}
