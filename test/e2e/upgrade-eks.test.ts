import { type Build, released, Project, Timeline, today, waitFor } from "../sandbox";
import { AwsSandbox } from "../sandbox/aws";
import { service } from "./teardown/objects";
import { expectUpgrade, resourcesInState } from "./upgrade/checks";

// The tests mostly wait for the provider, so they run at once, each in an account of its own.

/** Deploys the two-stack example with the first release. `work` gets the same app on today's code. */
async function fromFirstRelease(work: (aws: AwsSandbox, project: Project, build: Build) => Promise<void>) {
  const release = await released("eaca420");
  const timeline = new Timeline();
  const aws = await AwsSandbox.start({ timeline, region: "eu-west-1" });
  let project: Project | undefined;
  try {
    const build = release.example("eks-two-stacks", release);
    project = await Project.create({ timeline, build, env: aws.env, path: [aws.bin] });
    await project.deploy();
    // Only the drain deletes this, and an upgrade must not start the drain.
    const { kube, cloud } = aws.cluster();
    await kube.api.create(service("default/stray"));
    await waitFor("the stray's load balancer", () => cloud.loadBalancers.includes("Service default/stray"));
    await work(aws, project, release.example("eks-two-stacks", today()));
  } finally {
    await Promise.all([project?.stop(), aws.stop()]);
  }
}

async function expectCleanDestroy(aws: AwsSandbox, project: Project) {
  await project.destroy();

  expect(aws.leftovers()).toEqual([]);
  expect(resourcesInState(project)).toEqual([]);
  expect(project.timeline.all(/^(stand-in error|node broken)/)).toEqual([]);
}

test.concurrent("a deploy over the first release replaces nothing, and the destroy is clean", () =>
  fromFirstRelease(async (aws, project, build) => {
    const inAccount = aws.leftovers();

    await expectUpgrade(project, aws.cluster().kube, build, [
      "ServiceAccount kube-system/aws-node",
      "DaemonSet kube-system/aws-node",
      "Deployment default/nginx",
      "Service default/nginx",
      "Service default/stray",
    ]);

    const now = aws.leftovers();
    expect(inAccount.filter((item) => !now.includes(item))).toEqual([]);
    await expectCleanDestroy(aws, project);
  }),
);

test.concurrent("a destroy of the first release's state, with no deploy first, is clean", () =>
  fromFirstRelease(async (aws, project, build) => {
    await project.synth(build);

    await expectCleanDestroy(aws, project);
  }),
);
