import { join } from "node:path";

export * from "../../../lib/rehearsal/sandbox/hcp/api";
export * from "../../../lib/rehearsal/sandbox/hcp/operator";

export const operatorChart = join(__dirname, "chart");
