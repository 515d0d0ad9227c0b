import type { Sample } from "./measure";

/** A line of the table. One with no target is there for context. */
export interface Line {
  readonly what: string;
  readonly figure: string;
  readonly target?: string;
  readonly holds?: boolean;
}

export const isMissed = (line: Line) => line.holds === false;

const seconds = (value: number) => `${value.toFixed(value < 1 ? 3 : 2)} s`;
const UNITS = {
  seconds: { name: "time", format: seconds },
  cpuSeconds: { name: "CPU time", format: seconds },
  megabytes: { name: "peak memory", format: (value: number) => `${value.toFixed(0)} MB` },
};

/** One figure of `ours` as a multiple of the same of `base`. */
export function ratio(what: string, key: keyof Sample, ours: Sample, base: Sample, limit?: number): Line {
  const { name, format } = UNITS[key];
  const times = ours[key] / base[key];
  const figure = `${format(ours[key])} / ${format(base[key])} = ${times.toFixed(2)}×`;
  return { what: `${what}: ${name}`, figure, ...(limit && { target: `≤ ${limit}×`, holds: times <= limit }) };
}

export function duration(what: string, value: number, limit?: number): Line {
  return { what, figure: seconds(value), ...(limit && { target: `≤ ${limit} s`, holds: value <= limit }) };
}

/** Markdown, so that it reads well in a terminal and can be pasted into the docs. */
export function table(lines: [row: string, line: Line][]): string {
  const verdict = (line: Line) => (isMissed(line) ? "MISSED" : line.holds ? "holds" : "");
  const head = ["Row", "What", "Measured", "Target", "Verdict"];
  const body = lines.map(([row, line]) => [row, line.what, line.figure, line.target ?? "", verdict(line)]);
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column].length)));
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}
