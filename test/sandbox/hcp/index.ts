import { join } from "node:path";

export * from "./api";
export * from "./operator";

export const operatorChart = join(__dirname, "chart");
