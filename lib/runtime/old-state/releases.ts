/** Releases that an earlier format has deployed. */
import { Orders, STAMPED_LABEL } from "../../protocol/release-input";
import { labelOf } from "../kube/helm";
import { some } from "../output";
import type { History } from "../releases/history";
import { isInConfig } from "../releases/inventory";
import type { Stack } from "../releases/stack";
import type { Tracked } from "../terraform-state";

/** Format 2 noted an adoption in its ledger, and left installed what it no longer listed there. */
export function isKeptByLedger({ record: { ledger } }: Stack, history: History, isInCode: boolean): boolean {
  const entry = ledger?.entries.find((one) => labelOf(one) === labelOf(history));
  return !!ledger && history.stamp?.attempt === undefined && !!history.stamp && (entry ? !!entry.adopted : !isInCode);
}

/** In format 1 no release is protected, and nothing orders its uninstall before the steps that follow. */
export async function refusalOfUpgrade(stack: Stack, tracked: Tracked[] | undefined): Promise<Orders["refusal"]> {
  const { record, session } = stack;
  const { metadata } = session.marker;
  if (record.deployed || record.ledger || !metadata || STAMPED_LABEL in (metadata.labels ?? {})) return undefined;
  if (!tracked) {
    return {
      problem:
        "An earlier release of the library deployed this stack, and `terraform state pull` fails, so its releases cannot be told.",
      remedy:
        "Set TERRAFORM_BINARY_NAME to Terraform's path. On Windows with local state, deploy once with -lock=false.",
    };
  }
  const leaves = ({ address, namespace, name }: Tracked): boolean => {
    const declared = stack.own.find((one) => one.address === address);
    if (!declared) return !isInConfig(address);
    // A manifest keeps the name that it was first given.
    return (declared.namespace ?? namespace) !== namespace || (!declared.keepsName && (declared.name ?? name) !== name);
  };
  const leaving = (await stack.load(tracked.filter(leaves))).map(labelOf);
  if (leaving.length === 0) return undefined;
  return {
    problem: `This deploy upgrades the library, and also removes or renames the release ${some(leaving)}. Nothing was changed in it.`,
    remedy: "Deploy the upgrade alone, and then the edit.",
  };
}
