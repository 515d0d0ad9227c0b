import type { DrainInput, DrainRuleInput, DrainStepInput } from "../../protocol/input";
import type { KubeObject } from "../kube/types";
import type { Item } from "./item";
import { KeptClaims } from "./kept-claims";
import { Remover } from "./remover";
import { Scope } from "./scope";
import type { Session } from "./session";
import { Claim, CLAIMS, isRetained, Storage } from "./storage";

/** What the steps of one drain share. */
export class DrainContext {
  readonly scope: Scope;
  readonly remover: Remover;
  /** Objects that are left on purpose, by UID. Each one's note says why. */
  readonly left = new Map<string, Item>();

  constructor(
    readonly session: Session,
    readonly input: DrainInput,
  ) {
    this.scope = new Scope(input);
    this.remover = new Remover(session);
  }

  rules(step: DrainStepInput): DrainRuleInput[] {
    return (this.input.rules ?? []).filter((rule) => rule.step === step);
  }

  /** What `pick` makes of each object that is in scope and matches the rule. */
  collect<T, O extends KubeObject = KubeObject>(
    rule: Pick<DrainRuleInput, "apiGroup" | "kind" | "annotation">,
    pick: (item: Item, object: O) => T | undefined | false,
  ): Promise<T[]> {
    const { annotation } = rule;
    return this.session.collect(rule, { namespaces: this.scope.namespaces }, (item, object: O) => {
      const matches = !annotation || object.metadata.annotations?.[annotation.name]?.includes(annotation.contains);
      return matches && this.scope.covers(item) && pick(item, object);
    });
  }

  mayDelete(claim: Claim): boolean {
    return this.input.deleteVolumeClaims === true && this.scope.covers(claim) && !isRetained(claim);
  }

  async kept(): Promise<KeptClaims> {
    const { namespaces } = this.scope;
    // Without opt-in every claim stays, whatever its volume, and so no right to read volumes is needed.
    const claims: Claim[] = this.input.deleteVolumeClaims
      ? (await Storage.read(this.session, namespaces)).claims
      : await this.session.collect(CLAIMS, { namespaces, metadataOnly: true }, (item) => item);
    return KeptClaims.of(
      this.session,
      claims.filter((claim) => !this.mayDelete(claim)),
    );
  }
}
