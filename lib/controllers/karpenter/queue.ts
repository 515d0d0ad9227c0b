// The one file of this entry point that imports AWS bindings. Karpenter loads it when it is constructed.
import { CloudwatchEventRule } from "@cdktf/provider-aws/lib/cloudwatch-event-rule";
import { CloudwatchEventTarget } from "@cdktf/provider-aws/lib/cloudwatch-event-target";
import { SqsQueue } from "@cdktf/provider-aws/lib/sqs-queue";
import { SqsQueuePolicy } from "@cdktf/provider-aws/lib/sqs-queue-policy";
import { Construct } from "constructs";
import type { IEksCluster } from "../../eks/types";
import { hcl } from "../../terraform/text";
import { isAtHome } from "../support/chart";

/** Asks the cluster to mark a queue or a rule, so that a destroy can find one that Ctrl-C left without state. */
const MARK = "kube-lifecycle:mark";

const EVENTS = {
  health: ["AWS Health Event"],
  ec2: [
    "EC2 Spot Instance Interruption Warning",
    "EC2 Instance Rebalance Recommendation",
    "EC2 Instance State-change Notification",
    "EC2 Capacity Reservation Instance Interruption Warning",
  ],
};

/** Tells Karpenter that an instance is about to go, so that it can move the pods first. */
export class InterruptionQueue extends Construct {
  public readonly resource: SqsQueue;

  public constructor(scope: Construct, id: string, cluster: IEksCluster) {
    super(scope, id);
    const { awsProvider: provider, tags, stages } = cluster;
    // A generated suffix, because SQS and EventBridge silently take over whatever has the name already.
    const namePrefix = `${hcl`substr(${cluster.clusterName}, 0, 27)`}-karpenter-`;
    this.resource = new SqsQueue(this, "queue", {
      provider,
      tags,
      namePrefix,
      messageRetentionSeconds: 300,
      sqsManagedSseEnabled: true,
    });
    this.resource.node.addMetadata(MARK, { cluster, namePrefix });
    const { arn, url } = this.resource;

    const delivery = new Construct(this, "delivery");
    const ruleArns = Object.entries(EVENTS).map(([source, types]) => {
      const eventPattern = JSON.stringify({ source: [`aws.${source}`], "detail-type": types });
      const rule = new CloudwatchEventRule(delivery, source, { provider, tags, namePrefix, eventPattern });
      rule.node.addMetadata(MARK, { cluster });
      new CloudwatchEventTarget(delivery, `${source}-target`, { provider, rule: rule.name, targetId: "queue", arn });
      return rule.arn;
    });
    const Statement = [
      {
        Effect: "Allow",
        Principal: { Service: "events.amazonaws.com" },
        Action: "sqs:SendMessage",
        Resource: arn,
        Condition: { ArnEquals: { "aws:SourceArn": ruleArns } },
      },
      {
        Effect: "Deny",
        Principal: "*",
        Action: "sqs:*",
        Resource: arn,
        Condition: { Bool: { "aws:SecureTransport": "false" } },
      },
    ];
    const policy = hcl`jsonencode(${{ Version: "2012-10-17", Statement }})`;
    new SqsQueuePolicy(delivery, "policy", { provider, queueUrl: url, policy });

    // The role's policy names the queue. The rest is slow, and can be created while the nodes start.
    const atHome = isAtHome(cluster, this);
    (atHome ? stages.plugins : stages.controllers).add(this.resource);
    (atHome ? stages.nodes : stages.controllers).add(delivery);
  }
}
