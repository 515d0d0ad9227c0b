import { waitFor } from "./wait";

/** A whole event name, in which `*` stands for anything, or a regular expression. */
export type EventPattern = string | RegExp;

export interface TimelineEvent {
  readonly name: string;
  /** Milliseconds since the timeline was made. */
  readonly at: number;
  readonly detail?: any;
}

/** What Terraform and the stand-ins did, in order. */
export class Timeline {
  readonly events: TimelineEvent[] = [];
  private readonly start = performance.now();
  private readonly listeners = new Set<(event: TimelineEvent) => void>();

  /** Milliseconds since the timeline was made. */
  get now(): number {
    return performance.now() - this.start;
  }

  record(name: string, detail?: unknown): void {
    const event = { name, at: this.now, detail };
    this.events.push(event);
    for (const listener of [...this.listeners]) listener(event);
  }

  /** Calls the listener for each later event that matches. Returns a function that ends this. */
  on(pattern: EventPattern, listener: (event: TimelineEvent) => void): () => void {
    const expression = toExpression(pattern);
    const filtered = (event: TimelineEvent) => event.name.search(expression) >= 0 && listener(event);
    this.listeners.add(filtered);
    return () => void this.listeners.delete(filtered);
  }

  all(pattern: EventPattern): TimelineEvent[] {
    const expression = toExpression(pattern);
    return this.events.filter((event) => event.name.search(expression) >= 0);
  }

  has(pattern: EventPattern): boolean {
    return this.all(pattern).length > 0;
  }

  /** The first event that matches, whether past or still to come. */
  waitFor(pattern: EventPattern, timeoutMs?: number): Promise<TimelineEvent> {
    return waitFor(`the event ${pattern}`, () => this.all(pattern)[0], timeoutMs);
  }

  /** Throws unless every pattern has a match, and all matches of each come before all matches of the next. */
  assertBefore(...patterns: [EventPattern, EventPattern, ...EventPattern[]]): void {
    let previous: TimelineEvent | undefined;
    for (const pattern of patterns) {
      const matches = this.all(pattern);
      if (matches.length === 0) throw new Error(`No event matches ${pattern}.\n${this}`);
      if (previous && this.events.indexOf(previous) >= this.events.indexOf(matches[0])) {
        throw new Error(`Expected "${previous.name}" before "${matches[0].name}".\n${this}`);
      }
      previous = matches.at(-1);
    }
  }

  /** Forgets the past, so that assertions see only the next step of a scenario. */
  clear(): void {
    this.events.length = 0;
  }

  toString(): string {
    return this.events.map(({ at, name }) => `${(at / 1000).toFixed(2).padStart(8)} s  ${name}`).join("\n");
  }
}

function toExpression(pattern: EventPattern): RegExp {
  if (typeof pattern !== "string") return pattern;
  return new RegExp(`^${pattern.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*")}$`);
}
