/* eslint-disable @typescript-eslint/no-require-imports -- large bindings that many apps never use */

export const loadNetwork = (): typeof import("./network") => require("./network");

export const loadClusterData = (): typeof import("@cdktf/provider-aws/lib/data-aws-eks-cluster") =>
  require("@cdktf/provider-aws/lib/data-aws-eks-cluster");
