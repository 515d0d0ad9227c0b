// `node apps.js <name> <parameters as JSON>` synthesizes one of these.
import { App, HttpBackend, TerraformDataSource, TerraformResource, TerraformStack, TerraformVariable } from "cdktf";
import { ClusterConnection, ExistingCluster, HelmChart, Manifest, SecretValue } from "cdktf-kube-lifecycle";

/** A resource with no bindings and no help from the library. */
function add(stack: TerraformStack, type: string, id: string, attributes: object, after: TerraformResource[] = []) {
  const resource = new TerraformResource(stack, id, { terraformResourceType: type, dependsOn: after });
  for (const [name, value] of Object.entries(attributes)) resource.addOverride(name, value);
  return resource;
}

function lookUp(stack: TerraformStack, type: string, id: string, attributes: object) {
  const source = new TerraformDataSource(stack, id, { terraformResourceType: type });
  for (const [name, value] of Object.entries(attributes)) source.addOverride(name, value);
  return (name: string) => source.getStringAttribute(name);
}

/** An application that is given a generated password, and what the cloud says of its database and its storage. */
function addShop(stack: TerraformStack, cluster: any, values: (password: string) => Record<string, unknown>) {
  stack.addOverride("provider.random", [{}]);
  const password = add(stack, "random_password", "password", { length: 24 }).getStringAttribute("result");
  const stringData = { ...values(password), password: SecretValue.fromReference(password) };
  new Manifest(stack, "shop", { cluster, objects: [{ ...settings, kind: "Secret", stringData }] });
}

function onKubeconfig(app: App) {
  const stack = new TerraformStack(app, "bare");
  const connection = { config_path: "~/.kube/config" };
  stack.addOverride("provider", { kubernetes: [connection], helm: [{ kubernetes: connection }] });
  return stack;
}

/** A network, a role and a control plane. */
function bareEks(app: App) {
  const stack = new TerraformStack(app, "bare");
  stack.addOverride("provider.aws", [{ region: "eu-west-1" }]);
  const vpc = add(stack, "aws_vpc", "vpc", { cidr_block: "10.0.0.0/16" });
  const subnets = ["a", "b"].map((zone, at) => {
    const where = { cidr_block: `10.0.${at}.0/24`, availability_zone: `eu-west-1${zone}` };
    return add(stack, "aws_subnet", `subnet-${zone}`, { vpc_id: vpc.getStringAttribute("id"), ...where });
  });
  const Statement = [{ Effect: "Allow", Principal: { Service: "eks.amazonaws.com" }, Action: "sts:AssumeRole" }];
  const role = add(stack, "aws_iam_role", "role", {
    assume_role_policy: JSON.stringify({ Version: "2012-10-17", Statement }),
  });
  const policy_arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy";
  const policy = add(stack, "aws_iam_role_policy_attachment", "policy", {
    role: role.getStringAttribute("name"),
    policy_arn,
  });
  const vpc_config = { subnet_ids: subnets.map((subnet) => subnet.getStringAttribute("id")) };
  add(stack, "aws_eks_cluster", "cluster", { name: "bare", role_arn: role.getStringAttribute("arn"), vpc_config }, [
    policy,
  ]);
}

const claim = (name: string) => ({
  ...{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name } },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});
const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } };

/** Each way into a cluster. The newer app changes one object, and drops a claim and a resource that must be skipped. */
function onExistingClusters(app: App, { older, mock, server, files, charts }: any) {
  const stack = new TerraformStack(app, "existing");
  new HttpBackend(stack, { address: `${mock}/state` });
  const byFile = new ExistingCluster(stack, "by-file", {
    connection: ClusterConnection.fromKubeconfig({ paths: [files.kubeconfig] }),
  });
  const stringData = { password: SecretValue.fromFile(files.secret) };
  const objects = [
    { ...settings, data: { size: older ? "small" : "large" } },
    older ? claim("orders") : { ...settings, kind: "Secret", stringData },
  ];
  new Manifest(stack, "settings", { cluster: byFile, objects });
  if (older) return void add(stack, "vault_mount", "secrets", {});

  const byPlugin = new ExistingCluster(stack, "by-plugin", {
    connection: ClusterConnection.fromExec({ ...server, exec: { command: files.plugin } }),
  });
  const key = SecretValue.fromVariable(new TerraformVariable(stack, "key", { sensitive: true }));
  new HelmChart(stack, "shop", { cluster: byPlugin, chart: `${charts}/app`, values: { key } });
}

/** The newer app forgets a ConfigMap, and has the API server call a webhook. */
function onBareProviders(app: App, { older, server, files }: any) {
  const bare = new TerraformStack(app, "bare");
  bare.addOverride("provider.kubernetes", [
    { host: server.host, insecure: true, token: `\${file("${files.secret}")}` },
  ]);
  if (older) return void add(bare, "kubernetes_config_map_v1", "forgotten", { metadata: { name: "forgotten" } });
  bare.addOverride("removed", [{ from: "kubernetes_config_map_v1.forgotten", lifecycle: { destroy: false } }]);
  const clientConfig = { url: `${server.host}/review`, ca_bundle: server.caCertificate };
  const rule = { api_groups: [""], api_versions: ["v1"], operations: ["CREATE", "DELETE"], resources: ["configmaps"] };
  const webhook = {
    name: "real.example.com",
    client_config: clientConfig,
    rule,
    failure_policy: "Ignore",
    side_effects: "None",
    admission_review_versions: ["v1"],
  };
  const hook = add(bare, "kubernetes_validating_webhook_configuration_v1", "hook", {
    metadata: { name: "real" },
    webhook,
  });
  add(bare, "kubernetes_config_map_v1", "reviewed", { metadata: { name: "reviewed" } }, [hook]);
}

/** The example under "Access and credentials" in docs/eks.md, protected, on a network that is looked up. */
function onEks(app: App, { mock, files, source }: any) {
  const stack = new TerraformStack(app, "eks");
  const { AwsProvider } = require("@cdktf/provider-aws/lib/provider");
  const { DataAwsSubnets } = require("@cdktf/provider-aws/lib/data-aws-subnets");
  const { EksAccessPolicy, EksCluster } = require("cdktf-kube-lifecycle/eks");
  new AwsProvider(stack, "aws", {
    ...{ region: "eu-west-1", profile: "production", sharedConfigFiles: [files.awsConfig], httpProxy: mock },
    endpoints: [Object.fromEntries(["sts", "iam", "ec2", "eks", "s3", "sqs"].map((service) => [service, mock]))],
  });
  const role = (name: string) => `arn:aws:iam::111122223333:role/${name}`;
  const vpcId = lookUp(stack, "aws_vpc", "vpc", { tags: { Name: "shared" } })("id");
  const subnets = new DataAwsSubnets(stack, "subnets", { filter: [{ name: "vpc-id", values: [vpcId] }] });
  const cluster = new EksCluster(stack, "cluster", {
    ...{ name: "demo", version: "1.35", deletionProtection: true, nodeRoleArn: role("nodes") },
    existingNetwork: { vpcId, subnetIds: subnets.ids },
    administrators: [role("plan"), role("apply")],
    permissionsBoundaryArn: "arn:aws:iam::111122223333:policy/boundary",
  });
  cluster.grantAccess("developers", { principalArn: role("dev"), policy: EksAccessPolicy.EDIT, namespaces: ["dev-*"] });
  cluster.addNodeGroup("general");
  add(stack, "aws_sqs_queue", "jobs", { name: "jobs" });
  // It lies outside the stack's folder.
  stack.addOverride("module.legacy", { source });
}

const APPS: Record<string, (app: App, parameters: any) => void> = {
  json(app, { config }) {
    const stack = new TerraformStack(app, "app");
    for (const [section, content] of Object.entries(config)) stack.addOverride(section, content);
  },
  /** Four faults that have nothing to do with each other. */
  "faults of a deploy"(app, { charts, widgets, unaccounted, unstartable }) {
    const stack = onKubeconfig(app);
    const widget = add(stack, "helm_release", "widget", { name: "widget", chart: widgets });
    add(stack, "helm_release", "operator", { name: "operator", chart: `${charts}/controller` }, [widget]);
    const map = add(stack, "kubernetes_config_map_v1", "settings", {
      metadata: { name: "settings", namespace: "shop" },
    });
    add(stack, "kubernetes_namespace_v1", "namespace", { metadata: { name: "shop" } }, [map]);
    add(stack, "helm_release", "shop", { name: "shop", chart: unaccounted });
    add(stack, "helm_release", "pods", { name: "pods", chart: unstartable, namespace: "pods", create_namespace: true });
  },
  "operator destroyed before its object"(app, { charts, definition, widgets }) {
    const stack = onKubeconfig(app);
    const crd = add(stack, "helm_release", "crd", { name: "crd", chart: definition });
    const widget = add(stack, "helm_release", "widget", { name: "widget", chart: widgets }, [crd]);
    const values = [JSON.stringify({ crd: { enabled: false } })];
    add(stack, "helm_release", "operator", { name: "operator", chart: `${charts}/controller`, values }, [widget]);
  },
  "cluster destroyed before its load balancer": bareEks,

  /** Every setting that could lead somewhere real leads to one of the test's mocks. */
  production(app, parameters) {
    onExistingClusters(app, parameters);
    onBareProviders(app, parameters);
    if (!parameters.older) onEks(app, parameters);
  },

  /** Like examples/platform, with a module that only names things. */
  "platform on AKS"(app, { names }) {
    const { AzurermProvider } = require("@cdktf/provider-azurerm/lib/provider");
    const { AksCluster, AksEgress, AksNetwork } = require("cdktf-kube-lifecycle/aks");
    const stack = new TerraformStack(app, "production");
    new AzurermProvider(stack, "azurerm", { features: [{}] });
    stack.addOverride("module.names", { source: names });
    const shared = { resource_group_name: "shared" };
    const subnet = lookUp(stack, "azurerm_subnet", "subnet", {
      ...shared,
      virtual_network_name: "hub",
      name: "nodes",
    });
    const registry = lookUp(stack, "azurerm_container_registry", "registry", { ...shared, name: "acme" });
    const cluster = new AksCluster(stack, "cluster", {
      ...{ name: "platform", location: "westeurope", deletionProtection: true },
      egress: AksEgress.natGateway({ network: AksNetwork.fromSubnet({ subnetId: subnet("id") }) }),
    });
    cluster.grantRegistryPull("images", { registryId: registry("id") });
    const where = { ...shared, location: "westeurope", name: "${module.names.name}" };
    const storage = add(stack, "azurerm_storage_account", "uploads", where);
    const scope = storage.getStringAttribute("id");
    const grants = {
      read: { role: "Storage Blob Data Reader", scope },
      write: { role: "Storage Blob Data Owner", scope },
    };
    cluster.addWorkloadIdentity("shop", { namespace: "default", serviceAccountName: "shop", grants });
    addShop(stack, cluster, (administrator_password) => {
      const database = add(stack, "azurerm_postgresql_flexible_server", "database", {
        ...where,
        administrator_password,
      });
      return {
        host: database.getStringAttribute("fqdn"),
        uploads: storage.getStringAttribute("primary_blob_endpoint"),
      };
    });
  },
  "platform on GKE"(app, { names }) {
    const { GoogleProvider } = require("@cdktf/provider-google/lib/provider");
    const { GkeCluster } = require("cdktf-kube-lifecycle/gke");
    const stack = new TerraformStack(app, "production");
    new GoogleProvider(stack, "google", { project: "acme-production", region: "europe-west1" });
    stack.addOverride("module.names", { source: names });
    const network = lookUp(stack, "google_compute_network", "network", { name: "shared" });
    const subnet = lookUp(stack, "google_compute_subnetwork", "subnet", { name: "nodes" });
    const cluster = new GkeCluster(stack, "cluster", {
      ...{ name: "platform", location: "europe-west1", deletionProtection: true },
      existingNetwork: {
        ...{ network: network("self_link"), subnetwork: subnet("self_link") },
        ...{ podRangeName: "pods", controlPlaneCidr: "172.16.0.0/28" },
      },
    });
    cluster.addNodePool("apps", { machineType: "e2-standard-4" });
    const { member } = cluster.addWorkloadIdentity("shop", { namespace: "default", serviceAccountName: "shop" });
    const bucket = add(stack, "google_storage_bucket", "uploads", { name: "${module.names.name}", location: "EU" });
    const role = "roles/storage.objectUser";
    add(stack, "google_storage_bucket_iam_member", "writer", {
      bucket: bucket.getStringAttribute("name"),
      role,
      member,
    });
    const ci = lookUp(stack, "google_service_account", "ci", { account_id: "pipeline" });
    add(stack, "google_project_iam_member", "ci-access", { project: "acme-production", role, member: ci("member") });
    addShop(stack, cluster, (root_password) => {
      const tier = { settings: { tier: "db-f1-micro" } };
      const database = add(stack, "google_sql_database_instance", "database", { ...tier, root_password });
      return {
        host: database.getStringAttribute("ip_address[0].ip_address"),
        uploads: bucket.getStringAttribute("url"),
      };
    });
  },

  /** Both stacks have a resource that must be skipped. Only the newer app's output never settles. */
  emptied(app, { older }) {
    for (const name of ["staging", "production"]) {
      const stack = new TerraformStack(app, name);
      new TerraformVariable(stack, "unused", {});
      add(stack, "datadog_monitor", "monitor", {});
      if (older) add(stack, "terraform_data", "gone", {});
      else if (name === "production") stack.addOverride("output.now", { value: "${timestamp()}" });
    }
  },
  small(app, { repository }) {
    const stack = onKubeconfig(app);
    const namespace = add(stack, "kubernetes_namespace_v1", "namespace", { metadata: { name: "shop" } });
    add(stack, "kubernetes_config_map_v1", "settings", { metadata: { name: "settings", namespace: "shop" } }, [
      namespace,
    ]);
    if (repository) add(stack, "helm_release", "shop", { name: "shop", chart: "app", repository, version: "0.1.0" });
  },
};

const app = new App();
APPS[process.argv[2]](app, JSON.parse(process.argv[3]));
app.synth();
