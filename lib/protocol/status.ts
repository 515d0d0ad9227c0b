/** What `status` and `repair` print. Both read a list of `PreviewInput`s from standard input. */

export interface FieldDrift {
  /** Such as `spec.template.spec.containers[web].image`. */
  readonly field: string;
  /** Absent where there is none, and when `hidden`. */
  readonly deployed?: unknown;
  readonly live?: unknown;
  readonly hidden?: boolean;
}

export interface Finding {
  /** `stuck` concerns a release. `unknown` could not be compared. Only `kept` is no fault. */
  readonly state: "stuck" | "deleted" | "edited" | "unknown" | "kept";
  readonly stack: string;
  /** The chart, manifest or patch, if it is still in the code. */
  readonly construct?: string;
  /** As `group/kind`. Absent for a release. */
  readonly kind?: string;
  readonly namespace?: string;
  readonly name: string;
  readonly fields?: FieldDrift[];
  readonly note?: string;
}
