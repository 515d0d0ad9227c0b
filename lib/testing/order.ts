import { TerraformStack } from "cdktf";
import { IConstruct } from "constructs";
import { readAssembly } from "../inspect/assembly";
import { buildGraph, Graph } from "../inspect/graph";
import { Stack } from "../inspect/model";
import { toSnapshot } from "../inspect/views/snapshot";
import type { RehearsalPhase } from "../protocol/rehearsal";
import { synthesize } from "./synthesize";

/**
 * A construct, a construct path, a Terraform address, or `stack:address`. A construct that is not a resource stands
 * for all the resources below it.
 */
export type Subject = IConstruct | string;

/** Where to look: an app, one of its stacks, or an order that has been read already. */
export type Within = IConstruct | Order;

/** The order of an app at one moment. Pass it to many assertions to synthesize only once. */
export class Order {
  /** Synthesizes the whole app in memory. Given a stack, names and snapshots are limited to that stack. */
  public static of(scope: IConstruct): Order {
    const graph = buildGraph(synthesize(scope.node.root));
    const stack = scope.node.scopes.findLast(TerraformStack.isStack);
    return new Order(
      graph,
      graph.stacks.filter(({ path }) => !stack || path === stack.node.path),
    );
  }

  /** Reads a folder that `cdktf synth` wrote. */
  public static fromDirectory(directory: string): Order {
    const graph = buildGraph(readAssembly(directory));
    return new Order(graph, graph.stacks);
  }

  /** @internal */
  public static _rehearsed(directory: string, history: readonly RehearsalPhase[]): Order {
    const { _graph, _stacks } = Order.fromDirectory(directory);
    return new Order(_graph, _stacks, history);
  }

  // With the internal members stripped from the types, any value would pass for an Order.
  declare private readonly nominal: never;

  private constructor(
    /** @internal */
    public readonly _graph: Graph,
    /** @internal */
    public readonly _stacks: readonly Stack[],
    /** @internal */
    public readonly _history?: readonly RehearsalPhase[],
  ) {}
}

export interface OrderSnapshotOptions {
  /**
   * Also list the library's own probes, guards and markers, which may change with its version.
   * @default false
   */
  readonly plumbing?: boolean;
}

/** The stages, their members and the order among them, as text that changes only when the order does. */
export function orderSnapshot(within: Within, options: OrderSnapshotOptions = {}): string {
  return toSnapshot(orderOf(within)._stacks, options.plumbing === true);
}

/** @internal */
export function orderOf(within: Within): Order {
  if (within instanceof Order) return within;
  if (!isConstruct(within)) throw new TypeError(`Expected an app, a stack or an Order, but got ${typeof within}.`);
  return Order.of(within);
}

/** @internal */
export function isConstruct(value: unknown): value is IConstruct {
  return typeof (value as IConstruct | undefined)?.node?.path === "string";
}
