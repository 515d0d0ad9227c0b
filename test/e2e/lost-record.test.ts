import { useSite } from "./edits/site";
import { deployment } from "./teardown/objects";

const site = useSite({ http: true });

test("a deploy ends, and the next has nothing to do, when Helm cannot record that an install succeeded", async () => {
  const app = await site().app({ timeouts: { controllersSeconds: 120 } });
  // The watcher must see the install pending, so the pod waits until it has read the record.
  const letGo = site().kubelet.hold({ labels: { app: "web" } });
  site().kube.door.intercept = ({ method, path, userAgent }) => {
    if (!path.includes("/secrets/sh.helm.release.v1.web.v1")) return;
    if (userAgent === "kube-lifecycle") letGo();
    else if (method === "PUT") return 503;
  };

  const { text } = await app.deploy((code) =>
    code.manifest("web", [deployment("default/web")], { name: "web", stage: code.cluster.stages.controllers }),
  );

  expect(text).toContain("Helm installed default/web, but could not record that");
  expect(await site().revisions("web")).toEqual(["deployed"]);
  expect(await app.project.plan()).toMatchObject({ empty: true });
});

test("a deploy fails, and the same command recovers, when Helm cannot record that an upgrade succeeded", async () => {
  const app = await site().app();
  const edit = (name: string) => (code) => code.manifest("api", [deployment(`default/${name}`)], { name: "api" });
  await app.deploy(edit("one"));
  const letGo = site().kubelet.hold({ labels: { app: "two" } });
  site().kube.door.intercept = ({ method, path, userAgent }) => {
    if (!path.includes("/secrets/sh.helm.release.v1.api.v2")) return;
    if (userAgent === "kube-lifecycle") letGo();
    else if (method === "PUT") return 503;
  };

  expect((await app.tryDeploy(edit("two"))).exitCode).toBe(1);
  expect((await site().revisions("api")).at(-1)).toBe("pending-upgrade");
  site().kube.door.intercept = undefined;
  await app.project.deploy();

  expect((await site().revisions("api")).at(-1)).toBe("deployed");
  await site().expectGone(deployment("default/one"));
});
