// What a suite measures. The runner prints it and, with --write, puts it into the docs.

/** Goes between `<!-- bench:ID -->` and `<!-- /bench -->` in README.md or a page of docs/. */
export interface Table {
  id: string;
  title: string;
  head: string[];
  rows: (string | number)[][];
}

export interface Target {
  name: string;
  measured: number;
  atLeast?: number;
  atMost?: number;
}

export interface Report {
  tables: Table[];
  targets: Target[];
  /** SVG text by file name, for docs/charts/. */
  charts?: Record<string, string>;
}

export interface SuiteOptions {
  /** Tiny sizes, to see that a suite runs. Its figures mean nothing. */
  quick: boolean;
}

/** Three significant digits, but whole numbers stay whole. */
export function figure(value: number): string {
  if (Math.abs(value) >= 100 || Number.isInteger(value)) return Math.round(value).toLocaleString("en-US");
  return Math.abs(value) < 1e-3 ? value.toExponential(2) : value.toPrecision(3);
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function toMarkdown({ head, rows }: Table): string {
  const line = (cells: (string | number)[]) =>
    `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`;
  return [line(head), line(head.map((_, column) => (column ? "--:" : "---"))), ...rows.map(line)].join("\n");
}

export function targetTable(id: string, targets: Target[]): Table {
  const rows = targets.map(({ name, measured, atLeast, atMost }) => [
    name,
    atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`,
    measured,
    measured >= (atLeast ?? -Infinity) && measured <= (atMost ?? Infinity) ? "met" : "missed",
  ]);
  return { id, title: "Targets", head: ["figure", "target", "measured", ""], rows };
}
