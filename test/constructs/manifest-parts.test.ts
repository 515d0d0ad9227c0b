import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { App, TerraformStack, Testing } from "cdktf";
import { ClusterConnection, ExistingCluster, Manifest } from "cdktf-kube-lifecycle";

/** Does not compress. */
const noise = (seed: string, bytes: number) =>
  createHash("shake256", { outputLength: bytes }).update(seed).digest("base64");
const object = (kind: string, name: string, bytes = 40_000) => ({
  apiVersion: "v1",
  kind,
  metadata: { name },
  data: { noise: noise(name, bytes) },
});
const many = (count: number) => Array.from({ length: count }, (_, at) => object("Endpoints", `object-${at}`));

function releasesOf(objects) {
  const stack = new TerraformStack(new App({ outdir: Testing.app().outdir }), "app");
  const connection = ClusterConnection.fromKubeconfig({ paths: ["config"] });
  const cluster = new ExistingCluster(stack, "cluster", { connection });
  new Manifest(stack, "all", { cluster, objects, name: "all" });
  return Object.entries(JSON.parse(Testing.synth(stack)).resource.helm_release).map(([id, release]) => {
    const shown = JSON.parse(release.values[0]);
    const held = shown.objects ?? JSON.parse(release.set_sensitive[0].value);
    return { ...release, id, shown, held, names: held.map(({ metadata }) => metadata.name) };
  });
}

const homes = (objects) => new Map(releasesOf(objects).flatMap(({ name, names }) => names.map((one) => [one, name])));

test("a small manifest is one release, whose objects a plan shows", () => {
  const objects = [object("ConfigMap", "small", 10)];
  expect(releasesOf(objects)).toMatchObject([{ name: "all", shown: { objects } }]);
});

test("a large one is split so that each part fits in a Secret, and a plan shows only names", () => {
  const objects = many(40);
  const releases = releasesOf(objects);

  expect(releases.flatMap(({ names }) => names).sort()).toEqual(objects.map(({ metadata }) => metadata.name).sort());
  for (const { held, shown, names } of releases) {
    expect(gzipSync(JSON.stringify([held, held])).toString("base64").length).toBeLessThan(2 ** 20);
    expect(Object.keys(shown.summary)).toEqual(names.map((name) => `Endpoints ${name}`));
  }
});

test("a new object moves others only out of the part that it overfills", () => {
  for (let count = 20; count < 28; count++) {
    const [before, after] = [homes(many(count)), homes(many(count + 1))];
    const left = [...before].filter(([name, release]) => after.get(name) !== release).map(([, release]) => release);
    expect(new Set(left).size).toBeLessThanOrEqual(1);
  }
});

test("namespaces come before settings, those before the rest, and `resource` last", () => {
  const releases = releasesOf([...many(20), object("ConfigMap", "settings"), object("Namespace", "space", 1)]);
  const holding = (name: string) => releases.find(({ names }) => names.includes(name));
  const rest = releases.filter(({ names }) => names[0].startsWith("object-"));

  expect(holding("settings").depends_on).toContain(`helm_release.${holding("space").id}`);
  for (const { depends_on, name, id } of rest) {
    expect(depends_on).toContain(`helm_release.${holding("settings").id}`);
    if (name !== "all") expect(releases.find((one) => one.name === "all").depends_on).toContain(`helm_release.${id}`);
  }
});

test("one object that no release can hold is named", () => {
  expect(() => releasesOf([object("ConfigMap", "huge", 600_000)])).toThrow("ConfigMap huge is too large");
});
