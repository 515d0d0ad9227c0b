export { assertCreatedBefore, assertDestroyedBefore, assertInStage, assertNoTraps } from "./assertions";
export { orderMatchers } from "./matchers";
export type { OrderMatchers } from "./matchers";
export { Order, orderSnapshot } from "./order";
export type { Subject, Within } from "./order";
