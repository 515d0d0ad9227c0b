import { strictEqual } from "node:assert";
import { type Bench, withCluster } from "../bench";
import { bare, type Contender, library, projectOn } from "../releases";
import type { Line } from "../report";

export async function requests(bench: Bench): Promise<Line[]> {
  const [few, many] = bench.small ? [2, 10] : [10, 100];
  const [small, large] = [await requestsToDrop(library, few), await requestsToDrop(library, many)];
  const theirs = await requestsToDrop(bare, many);
  // Linear, with the fifth to spare that the other rows have: steps poll, so the count varies.
  const limit = (1.2 * many) / few;
  const figure = (a: number, b: number) =>
    `${a.toLocaleString("en")} / ${b.toLocaleString("en")} = ${(a / b).toFixed(2)}×`;
  return [
    {
      what: `API requests when ${many} / ${few} releases each drop one object`,
      figure: figure(large, small),
      target: `≤ ${limit}×`,
      holds: large <= limit * small,
    },
    { what: `The same for ${many} charts and manifests / ${many} bare releases`, figure: figure(large, theirs) },
  ];
}

/** The requests of one `terraform apply`, with its plan. */
function requestsToDrop(contender: Contender, count: number): Promise<number> {
  return withCluster(
    async (kube) => {
      const project = await projectOn(kube);
      const spares = async () =>
        (await kube.api.list("/api/v1/configmaps")).filter(({ metadata }) => metadata.name.endsWith("-spare")).length;
      await project.synth(contender(kube, { count, spare: true }));
      await project.deploy();
      strictEqual(await spares(), count);

      await project.synth(contender(kube, { count }));
      const before = kube.door.requests.length;
      await project.deploy();
      const made = kube.door.requests.slice(before).filter(({ userAgent }) => userAgent !== "sandbox").length;
      strictEqual(await spares(), 0);
      return made;
    },
    { http: true },
  );
}
