export { argoApplication, argoApplicationSet } from "./argo-cd";
export { CATALOG } from "./catalog";
export { StandInCharts } from "./charts";
export { startControllers } from "./controllers";
export { type Repository, startFlux } from "./flux";
export { ControllersOnEks, useFullExample } from "./scenario";
export type { Knobs, Site } from "./site";
