/* eslint-disable @typescript-eslint/no-require-imports -- large bindings that many apps never use */

export const loadNetwork = (): typeof import("./network") => require("./network");

export const loadClusterData = (): typeof import("@cdktf/provider-aws/lib/data-aws-eks-cluster") =>
  require("@cdktf/provider-aws/lib/data-aws-eks-cluster");

export const loadOidcData = (): typeof import("@cdktf/provider-aws/lib/data-aws-iam-openid-connect-provider") =>
  require("@cdktf/provider-aws/lib/data-aws-iam-openid-connect-provider");

export const loadPodIdentity = (): typeof import("@cdktf/provider-aws/lib/eks-pod-identity-association") =>
  require("@cdktf/provider-aws/lib/eks-pod-identity-association");

export const loadIngressRule = (): typeof import("@cdktf/provider-aws/lib/vpc-security-group-ingress-rule") =>
  require("@cdktf/provider-aws/lib/vpc-security-group-ingress-rule");
