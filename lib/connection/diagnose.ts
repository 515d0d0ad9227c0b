import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { IConstruct } from "constructs";
import { BaseInput, ConnectionInput, Diagnosis } from "../protocol/input";
import { PROGRAM_FILE } from "../terraform/program";
import { pathAtSynth } from "../terraform/project-path";
import { describe, ifKnown, isKnown } from "../util/errors";
import { ClusterConnection } from "./cluster-connection";
import { kubeconfigPaths } from "./kubeconfig";

/**
 * What is wrong with the credentials that are at hand at synth. The program looks, so that synth and probe agree.
 * A missing file is no error here: it may only exist where Terraform runs.
 */
export function diagnose(scope: IConstruct, { _kind: kind, _spec: spec }: ClusterConnection): string[] {
  const file = (path: string | undefined): string | undefined =>
    isKnown(path) && existsSync(pathAtSynth(scope, path)) ? pathAtSynth(scope, path) : undefined;

  const paths = kind === "kubeconfig" ? kubeconfigPaths(spec) : [];
  const present = paths.flatMap((path) => file(path) ?? []);
  const settled =
    present.length > 0 && isKnown(paths) && paths.every(isKnown) && ifKnown(spec.context) === spec.context;
  const keyFile = file(spec.clientKey?._file);
  const keyEnv = spec.clientKey?._env;
  const connection: ConnectionInput = {
    kubeconfig: settled ? { paths: present, context: spec.context } : undefined,
    caCertificate: ifKnown(spec.caCertificate),
    caFile: file(spec.caCertificateFile),
    clientCertificate: ifKnown(spec.clientCertificate),
    clientCertificateFile: file(spec.clientCertificateFile),
  };
  if (Object.values(connection).every((value) => value === undefined)) return [];

  // The program skips a key that it cannot find, as it does this slot.
  const clientKey = keyFile ? { file: keyFile } : keyEnv ? { env: keyEnv } : { slot: "key" };
  const input: BaseInput = {
    version: 1,
    cluster: scope.node.path,
    connection: { ...connection, clientKey },
    timeoutSeconds: 0,
  };
  const output = execFileSync(process.execPath, [PROGRAM_FILE, "diagnose"], {
    env: { ...process.env, NODE_OPTIONS: undefined, KUBE_LIFECYCLE_INPUT: JSON.stringify(input) },
    encoding: "utf8",
  });
  return (JSON.parse(output) as Diagnosis[]).map(({ problem, remedy }) => describe(scope, problem, remedy));
}
