/* eslint-disable @typescript-eslint/no-require-imports -- a large binding that many apps never use */

export const loadServiceAccount = (): typeof import("@cdktf/provider-kubernetes/lib/service-account-v1") =>
  require("@cdktf/provider-kubernetes/lib/service-account-v1");
