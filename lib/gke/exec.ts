import type { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { IConstruct } from "constructs";
import { ExecPlugin } from "../connection/cluster-connection";
import { beforeWiring } from "../model/late";
import { findProvider } from "../terraform/cloud-provider";
import { warn } from "../util/errors";
import type { GkeClusterOptions } from "./cluster-options";

const OWN_IDENTITY = ["credentials", "accessToken", "externalCredentials", "impersonateServiceAccount"] as const;

/** @internal A fresh token for each call, which is thus never in state. */
export function execPlugin(scope: IConstruct, props: GkeClusterOptions): ExecPlugin {
  beforeWiring(scope, () => {
    const provider = findProvider<GoogleProvider>(scope, "google", props.provider?.alias);
    const setting = OWN_IDENTITY.find((name) => provider[name] !== undefined);
    if (!setting || props.overrides?.exec || props.overrides?.execCommand) return;
    warn(
      scope,
      `The Google provider has its own ${setting}, which gke-gcloud-auth-plugin does not see.`,
      "Log gcloud in as the same identity, or give the cluster a command of your own in overrides.exec.",
    );
  });
  const args = props.useApplicationDefaultCredentials ? ["--use_application_default_credentials"] : [];
  return { command: "gke-gcloud-auth-plugin", args };
}
