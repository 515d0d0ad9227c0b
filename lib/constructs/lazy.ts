/* eslint-disable @typescript-eslint/no-require-imports -- large modules that many apps never use */

export const loadServiceAccount = (): typeof import("@cdktf/provider-kubernetes/lib/service-account-v1") =>
  require("@cdktf/provider-kubernetes/lib/service-account-v1");

export const loadYaml = (): typeof import("../protocol/yaml") => require("../protocol/yaml");

export const loadChartArchive = (): typeof import("../protocol/chart-archive") => require("../protocol/chart-archive");
