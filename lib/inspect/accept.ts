import { Lazy, TerraformProvider, TerraformStack, Token } from "cdktf";
import { IConstruct } from "constructs";
import { fail } from "../util/errors";
import { providerAddress } from "./constructs";
import { Acceptance, ACCEPTED_KEY, isTrap, Trap } from "./traps/trap";

const accepted = new WeakMap<TerraformStack, Record<keyof Acceptance, unknown>[]>();

/** Silences the findings that you have weighed, at synth and in `kube-lifecycle check`. */
export class Traps {
  /**
   * Accepts one trap for a resource, a provider, a stack, or everything below any other construct in a stack. The
   * reason is kept in the synthesized JSON.
   */
  public static accept(scope: IConstruct, trap: Trap, reason: string): void {
    if (!isTrap(trap)) {
      fail(scope, `${JSON.stringify(trap)} is not a trap.`, `Use one of ${Object.values(Trap).join(", ")}.`);
    }
    if (typeof reason !== "string" || reason.trim() === "" || Token.isUnresolved(reason)) {
      fail(scope, `The trap ${trap} is accepted with no reason.`, "Say in plain text why it does no harm here.");
    }
    if (!scope.node.scopes.some(TerraformStack.isStack)) {
      fail(scope, `The trap ${trap} is accepted outside any stack.`, "Give a stack, or a construct in one.");
    }

    // The JSON holds no construct path for a provider, so those below the scope are listed by address.
    const providers = Lazy.anyValue({
      produce: () => scope.node.findAll().filter(TerraformProvider.isTerraformProvider).map(providerAddress),
    });
    const stack = TerraformStack.of(scope);
    const list = accepted.get(stack) ?? [];
    list.push({ trap, path: scope.node.path, providers, reason });
    accepted.set(stack, list);
    stack.addOverride(`//.${ACCEPTED_KEY}`, list);
  }

  private constructor() {}
}
