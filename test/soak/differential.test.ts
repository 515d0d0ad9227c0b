import { useSite } from "../e2e/edits/site";
import { compareWithHelm } from "./differential/compare";

const site = useSite();

const SEEDS = Array.from({ length: 15 }, (_, index) => 101 + index);

test.each(SEEDS)("20 generated charts give the same objects as bare releases: seed %i", (seed) =>
  compareWithHelm(site(), seed, 20),
);
