import { byText } from "../../util/collections";
import { Graph } from "../graph";
import { stringsAt, valuesAt } from "../json";
import { Block, Stack } from "../model";
import { aksTraps } from "./aks";
import { Clusters } from "./clusters";
import { grantTraps } from "./grants";
import { moduleTraps } from "./modules";
import { nodeTraps } from "./nodes";
import { planTraps } from "./plan";
import { providerTraps } from "./providers";
import { replacementTraps } from "./replacement";
import { Acceptance, ACCEPTED_KEY, Finding } from "./trap";

const RULES = [nodeTraps, planTraps, providerTraps, grantTraps, moduleTraps, aksTraps, replacementTraps];

/** Every finding, with the reason on those that the stack or `alsoAccepted` accepts. */
export function findTraps(graph: Graph, alsoAccepted: readonly Acceptance[] = []): Finding[] {
  const clusters = new Clusters(graph);
  const reasons = new Map(graph.stacks.map((stack) => [stack, indexReasons([...acceptedIn(stack), ...alsoAccepted])]));
  return RULES.flatMap((rule) => rule(graph, clusters))
    .map((finding) => {
      const known = reasons.get(finding.block.stack)!;
      const accepted = namesOf(finding.block).map((name) => known.get(`${finding.trap} ${name}`));
      return { ...finding, accepted: accepted.find((reason) => reason !== undefined) };
    })
    .sort(byText((finding) => `${finding.block.path} ${finding.trap}`));
}

function acceptedIn(stack: Stack): Acceptance[] {
  return valuesAt(stack.config, `//.${ACCEPTED_KEY}`).flatMap((entry) => {
    const [trap, path, reason] = ["trap", "path", "reason"].map((key) => stringsAt(entry, key)[0]);
    return trap && path && reason ? { trap, path, reason, providers: stringsAt(entry, "providers") } : [];
  });
}

function indexReasons(acceptances: readonly Acceptance[]): Map<string, string> {
  return new Map(
    acceptances.flatMap(({ trap, path, providers, reason }) =>
      [path, ...providers].map((name) => [`${trap} ${name}`, reason] as const),
    ),
  );
}

/** The names under which a block can be accepted, the most specific first. */
function namesOf(block: Block): string[] {
  const parts = block.path.split("/");
  const scopes = parts.map((_, index) => parts.slice(0, parts.length - index).join("/"));
  return [block.address, `${block.stack.name}:${block.address}`, ...scopes, ""];
}
