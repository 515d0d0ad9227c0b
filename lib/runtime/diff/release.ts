/** What one install or upgrade does to its objects, by the post-renderer's own checks. */
import { groupOf, isClusterWide } from "../../protocol/kinds";
import { overlap } from "../../protocol/patch-input";
import { inParallel } from "../cluster/calls";
import { DEFINITIONS, groupKind, isCustomGroup, Item } from "../cluster/item";
import { changedFields, contentOf } from "../drift/changes";
import { Difference } from "../drift/compare";
import { withFilled } from "../drift/filled";
import { ignoreForbidden } from "../errors";
import { DEFINITION, NAMESPACE } from "../gate/kinds";
import { HELM_NAMESPACE, HELM_RELEASE, releaseOf, RETENTION } from "../gate/marks";
import { isCrdFile, isSameRelease, labelOf, recordOf } from "../kube/helm";
import { KubeObject } from "../kube/types";
import { valueAt } from "../patches/fields";
import { liveTarget } from "../patches/restore";
import { ChartFile, chartFilesOf } from "../releases/chart-files";
import { dueCrds } from "../releases/crds";
import { Doc, HOOK, keyOfDoc, readDocs } from "../releases/documents";
import { markDropped } from "../releases/dropped";
import { examine, Planned, recreate } from "../releases/examine";
import { History } from "../releases/history";
import { HOOK_POLICY, refuseHookLoss } from "../releases/hooks";
import { claimRelease, Rendering } from "../releases/ownership";
import { annotate } from "../releases/protect";
import { Stack } from "../releases/stack";
import { stampDocs, writeManifest } from "../releases/stamp";
import { KEPT_FIELDS } from "../releases/used-fields";
import { Job } from "./render";
import { Rendered } from "./rendered";
import { Finding, Report } from "./report";
import { Secrets } from "./secrets";

/** What the comparisons of one cluster's releases share. */
export interface Context {
  /** Absent if the cluster is yet to be created. */
  readonly stack?: Stack;
  readonly report: Report;
  readonly secrets: Secrets;
  /** Of the CRDs in charts' `crds/`, those that installs have tried to create. */
  readonly offered: Set<string>;
  /** The kinds that this deploy defines without namespaces. */
  readonly clusterWide: Set<string>;
}

export class ReleaseDiff {
  private readonly namespace: string;
  private readonly files?: ChartFile[];

  constructor(
    private readonly context: Context,
    private readonly job: Job,
    private readonly rendered: Rendered,
  ) {
    const { declared, release } = job;
    this.namespace = release.settings!.planned.namespace;
    const download = declared.download && { ...declared.download, version: rendered.stored.chart?.metadata?.version };
    this.files = declared.chart ? chartFilesOf({ ...declared, download }, rendered.stored.manifest!) : undefined;
    for (const { kind, object } of [...rendered.docs, ...this.shipped]) {
      const { group, names, scope } = (object.spec ?? {}) as {
        group?: string;
        names?: { kind: string };
        scope?: string;
      };
      if (kind === DEFINITIONS.kind && scope === "Cluster") context.clusterWide.add(`${group}/${names?.kind}`);
    }
  }

  /** The CRDs that an install creates from `crds/`, where they do not exist. */
  private get shipped(): Doc[] {
    const files = this.job.history ? [] : (this.files ?? []).filter(({ path }) => isCrdFile(path));
    return files
      .flatMap(({ text }) => readDocs(text()))
      .filter(({ metadata }) => this.context.offered.has(metadata.name));
  }

  /** For a cluster that is yet to be created. */
  async listAll(): Promise<void> {
    for (const doc of [...this.shipped, ...this.rendered.docs]) await this.created(doc);
    await this.hooks();
    this.newNamespace();
  }

  /** Returns the objects that leave the release, and a step that makes its new revision count from then on. */
  async compare(stack: Stack): Promise<{ dropped: Item[]; settle: () => Promise<void> }> {
    const { declared, release } = this.job;
    const { report, secrets } = this.context;
    const { session } = stack;
    const claimed = await claimRelease(stack, declared, release.settings!.planned, {});
    const earlier = claimed.rendering.history;
    const rendering = { ...claimed.rendering, history: this.job.history };
    const docs = stampDocs(this.rendered.docs, this.namespace, rendering.stamp);
    if (declared.runsHooks) await refuseHookLoss(rendering, docs, this.files);
    await this.definitions(rendering);

    const stored = new Map(earlier?.current.docs.map((doc) => [keyOfDoc(doc, this.namespace), doc]));
    const beforeOf = (doc: Doc): Doc | undefined => stored.get(keyOfDoc(doc, this.namespace));
    const plans = docs.map((doc): Planned => ({ doc, before: rendering.history && beforeOf(doc) }));
    await inParallel([...plans.entries()], async ([at, plan]) => {
      const doc = this.rendered.docs[at];
      await report.unlessRefused(await this.identify(doc), async () => {
        await examine(rendering, plan, claimed.adopted, false);
        for (const object of [doc.object, plan.live?.object]) secrets.addObject(object);
        await (plan.live ? this.changed(rendering, doc, { ...plan, before: beforeOf(doc) }) : this.created(doc));
      });
    });
    await this.hooks(earlier);
    const home = await session
      .get({ apiGroup: "", kind: "Namespace" }, undefined, this.namespace)
      .catch((error: unknown) => ignoreForbidden(error) ?? true);
    if (!home) this.newNamespace();

    for (const doc of docs) stored.delete(keyOfDoc(doc, this.namespace));
    const isAdopted = claimed.adopted && !declared.deleteAdopted;
    const dropped = [...(await markDropped(claimed.rendering, [...stored.values()], isAdopted)).keys()];
    const settle = async (): Promise<void> => {
      const owner = { [HELM_NAMESPACE]: rendering.namespace, [HELM_RELEASE]: rendering.name };
      for (const {
        doc: { metadata },
        live,
      } of plans)
        if (live)
          await annotate(session, live.item, { ...metadata.annotations, ...owner }, { labels: metadata.labels });
      await earlier?.remove();
      session.preview!.records.push(
        recordOf(rendering, { ...this.rendered.stored, manifest: writeManifest(rendering.stamp, docs) }),
      );
    };
    return { dropped, settle };
  }

  /** `doc` is as it was rendered. */
  private async changed(rendering: Rendering, doc: Doc, plan: Planned): Promise<void> {
    const { stack } = rendering;
    const { item, object } = plan.live!;
    const from = releaseOf(item);
    const isHere = isSameRelease(rendering, from);
    const holder = from && !isHere ? await stack.history(from).catch(ignoreForbidden) : undefined;
    if (holder) this.context.secrets.addValuesOf(holder);
    const before =
      plan.before ??
      holder?.current.docs.find((one) => keyOfDoc(one, holder.namespace) === keyOfDoc(doc, this.namespace));
    const inVersion =
      object.apiVersion === doc.apiVersion ? undefined : await liveTarget(stack.session, { ...doc, ...item });
    const live = inVersion?.object ?? object;
    // Helm compares a custom object only with its last revision.
    const isMerged =
      groupKind(doc) !== DEFINITION &&
      !isCustomGroup(groupOf(doc.apiVersion)) &&
      !doc.apiVersion.startsWith("gateway.");
    const resets = isMerged || !!plan.takeOver || stack.record.wantsRepair;
    const fields = this.withDependent(
      doc,
      changedFields(withFilled(plan.doc, live), before && withFilled(before, live), live, resets),
      live,
    );

    const finding = { ...(await this.identify(doc)), fields, depends: this.rendered.dependenceOf(doc) };
    const add = (action: Finding["action"], reason?: string): void =>
      this.context.report.add({ ...finding, action, reason });
    if (plan.recreate) {
      await recreate(stack, [item]);
      add(
        "recreate",
        doc.kind === "Job" ? "a Job runs again only as a new one" : "a field changes that Kubernetes cannot change",
      );
    } else if (plan.adopted)
      add("adopt", from ? `it belongs to the release ${labelOf(from)}` : "this app did not create it");
    else if (!isHere || item.annotations[RETENTION] === "dropped")
      add(
        "move",
        before || !from
          ? `it comes from ${from ? `the release ${labelOf(from)}` : "a hook"}`
          : `it was kept when it left the release ${labelOf(from)}`,
      );
    else if (fields.length > 0) add("change", keptFieldsOf(plan.doc));
  }

  /** What is known only at apply was rendered with its present value, and so shows no change by itself. */
  private withDependent(doc: Doc, fields: Difference[], live: KubeObject): Difference[] {
    const { unknown = [] } = this.rendered.dependenceOf(doc);
    const more = unknown.filter((path) => path.length > 0 && !fields.some((field) => overlap(field.path, path)));
    return [
      ...fields,
      ...more.map((path) => ({ path, deployed: valueAt(contentOf(doc), path), live: valueAt(live, path) })),
    ];
  }

  private async created(doc: Doc): Promise<void> {
    this.context.secrets.addObject(doc.object);
    const isOwn = this.rendered.docs.includes(doc);
    // A schema runs to thousands of lines.
    const fields = groupKind(doc) === DEFINITION ? [] : changedFields(doc, undefined, undefined, false);
    const reason = !isOwn
      ? "it is in the chart's crds/"
      : this.rendered.isNamedBy("random", doc)
        ? "its name is drawn at random"
        : undefined;
    this.context.report.add({
      ...(await this.identify(doc)),
      action: "create",
      reason,
      fields,
      depends: isOwn ? this.rendered.dependenceOf(doc) : {},
    });
  }

  private async definitions(rendering: Rendering): Promise<void> {
    const { stack, declared, history } = rendering;
    for (const doc of this.shipped) if (!(await stack.live(doc, this.namespace))) await this.created(doc);
    for (const { doc, live } of history && declared.upgradeCrds ? await dueCrds(rendering, this.files) : []) {
      const before = live && {
        ...doc,
        object: { ...doc.object, spec: { versions: valueAt(live, ["spec", "versions"]) } },
      };
      const fields = live ? changedFields(doc, before, live, true) : [];
      const reason = keptFieldsOf(doc) ?? "it is in the chart's crds/";
      if (!live) await this.created(doc);
      else if (fields.length > 0)
        this.context.report.add({ ...(await this.identify(doc)), action: "change", reason, fields });
    }
  }

  private async hooks(earlier?: History): Promise<void> {
    const { stack, report, secrets } = this.context;
    const runs = this.job.history ? /(pre|post)-upgrade/ : /(pre|post)-install/;
    for (const doc of this.job.declared.runsHooks ? this.rendered.hooks : []) {
      if (!runs.test(doc.metadata.annotations![HOOK])) continue;
      const before = earlier?.current.hooks.find(
        (one) => keyOfDoc(one, this.namespace) === keyOfDoc(doc, this.namespace),
      );
      for (const one of [doc, before]) secrets.addObject(one?.object);
      const old = before && contentOf(before);
      const fields = this.withDependent(doc, changedFields(doc, before, old, false), old as never);
      const isThere = !!doc.metadata.name && !!(await stack?.live(doc, this.namespace));
      report.add({
        ...(await this.identify(doc)),
        ...asHook(doc, isThere),
        fields,
        depends: this.rendered.dependenceOf(doc),
      });
    }
  }

  private newNamespace(): void {
    const { declared, history } = this.job;
    const finding = { action: "create", construct: declared.path, kind: NAMESPACE, name: this.namespace } as const;
    if (declared.createsNamespace && !history && !this.context.report.has(finding)) this.context.report.add(finding);
  }

  private async identify(doc: Doc): Promise<Omit<Finding, "action">> {
    const { stack, clusterWide } = this.context;
    const { name, namespace, generateName } = doc.metadata as Doc["metadata"] & { generateName?: string };
    const kind = groupKind(doc);
    const resource = await stack?.session.client.discovery.byGroup(groupOf(doc.apiVersion), doc.kind);
    const isWide = resource ? !resource.namespaced : clusterWide.has(kind) || isClusterWide(kind);
    const isOwn = [this.rendered.docs, this.rendered.hooks].some((docs) => docs.includes(doc));
    const mark =
      isOwn &&
      (this.rendered.isNamedBy("secret", doc) && !this.rendered.isNamedBy("random", doc)
        ? "(hidden)"
        : this.rendered.isNamedBy("unknown", doc) && "(known at apply)");
    return {
      construct: this.job.declared.path,
      kind,
      namespace: isWide ? undefined : namespace || this.namespace,
      name: mark || String(name ?? `${generateName}…`),
      aspect: mark ? keyOfDoc(doc, this.namespace) : undefined,
    };
  }
}

/** Helm deletes a hook's object before it creates it. */
export function asHook(
  { metadata: { annotations = {} } }: Doc,
  isThere: boolean,
): Pick<Finding, "action" | "hook" | "reason"> {
  const reason = annotations[HOOK_POLICY]?.includes("hook-succeeded")
    ? "Helm deletes it once it has succeeded"
    : undefined;
  return { action: isThere ? "recreate" : "create", hook: annotations[HOOK], reason };
}

function keptFieldsOf({ metadata }: Doc): string | undefined {
  const kept = metadata.annotations?.[KEPT_FIELDS];
  return kept && `it keeps ${kept}, which the new version drops and objects still use`;
}
