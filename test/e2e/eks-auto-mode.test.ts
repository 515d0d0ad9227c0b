import { TerraformOutput } from "cdktf";
import { LiveValue, Manifest, Patch } from "../../lib";
import type { EksCluster, EksClusterProps } from "../../lib/eks";
import { example, faultsIn, type Scenario, withScenario } from "../eks/scenario";
import { waitFor } from "../sandbox";
import { deployment } from "./teardown/objects";

// The tests mostly wait for the provider, so they run at once. aws-stand-in-modes.test.ts has the controls.

const nodeOf = ({ aws }: Scenario, app: string) => aws.cluster().kubelet.pods({ labels: { app } })[0]?.spec.nodeName;

/** Neither can reach the cluster in the first plan of the stack that creates it. */
function addPatchAndLiveValue(cluster: EksCluster): void {
  const [stack, target] = [cluster.homeStack, { apiVersion: "v1", kind: "Namespace", name: "kube-public" }];
  new Patch(stack, "label", { cluster, target, patch: { metadata: { labels: { "example.com/team": "shop" } } } });
  const team = new LiveValue(stack, "team", { cluster, target, field: 'metadata.labels["example.com/team"]' });
  new TerraformOutput(stack, "owner", { value: team.stringValue });
}

test.concurrent("the example runs its pod on its own pool with no add-on, and a destroy takes that pool in order", () =>
  withScenario({ region: "eu-west-1" }, async (s) => {
    const { aws, project, timeline } = s;
    await project.synth(example("eks-auto-mode", { extend: addPatchAndLiveValue }));

    await project.deploy();

    expect([...aws.cluster().addons.keys()]).toEqual([]);
    expect(nodeOf(s, "shop")).toBe("auto-spot");
    timeline.assertBefore("ready NodePool spot", "creating helm_release.shop_*");
    expect(await project.stack().output()).toMatchObject({ owner: "shop" });
    expect(await project.plan()).toMatchObject({ changes: [], empty: true });

    const { text } = await project.destroy();

    expect(text).toContain("The patch of metadata.labels.example.com/team of Namespace");
    timeline.assertBefore(
      "finalized Ingress default/shop",
      "node removed auto-spot",
      "eks access entry deleted *pool-node*",
      "eks cluster deleted auto",
      "destroying aws_iam_role_policy_attachment.*ComputePolicy*",
    );
    expect([...faultsIn(timeline), ...aws.leftovers()]).toEqual([]);
  }),
);

test.concurrent(
  "the IPv6 example gets Auto Mode in place, loses neither by a dropped line, and lets its group go",
  () =>
    withScenario({ region: "eu-west-1" }, async (s) => {
      const { aws, project, timeline } = s;
      const on = { autoMode: true, bootstrapSelfManagedAddons: true };
      const extend = (cluster: EksCluster) =>
        new Manifest(cluster.homeStack, "web", { cluster, objects: [deployment("default/web")] });
      const edit = (cluster: Partial<EksClusterProps>, groups?: Record<string, never>) =>
        project.synth(example("eks-ipv6", { cluster, groups, extend }));
      const refusalOf = async (cluster: Partial<EksClusterProps>) => {
        await edit(cluster);
        const { exitCode, text } = await project.tryPlan();
        expect(exitCode).toBe(1);
        return text;
      };

      expect(await refusalOf(on)).toContain("cannot create a cluster with both autoMode and");
      await edit({});
      await project.deploy();
      const { description } = aws.cluster();
      expect(description.kubernetesNetworkConfig.ipFamily).toBe("ipv6");
      timeline.assertBefore("created aws_route.*ipv6*", "eks nodegroup creating *");
      expect(await project.plan()).toMatchObject({ changes: [], empty: true });

      expect(await refusalOf({ autoMode: true })).toContain("set bootstrapSelfManagedAddons: true");
      timeline.clear();
      await edit(on);
      await project.deploy();
      expect(description.computeConfig.enabled).toBe(true);
      expect(timeline.all(/^(eks cluster creating|node removed)/)).toEqual([]);

      const dropped = await refusalOf({ ipFamily: undefined });
      expect(dropped).toContain("The cluster runs Auto Mode, but autoMode is not set");
      expect(dropped).toContain("ipFamily differs from what the cluster has");

      // Auto Mode has no node yet.
      await edit(on, {});
      await project.deploy();
      await waitFor("the pod to move", () => nodeOf(s, "web") === "auto-general-purpose");

      await project.destroy();
      expect([...faultsIn(timeline), ...aws.leftovers()]).toEqual([]);
    }),
);
