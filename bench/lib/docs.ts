// Writes a suite's figures into the manual.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type Table, toMarkdown } from "./report.js";

export function writeTables(tables: Table[]): void {
  const pages = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
  for (const page of pages) {
    const text = readFileSync(page, "utf8");
    const filled = text.replace(/(<!-- bench:(\S+) -->).*?(<!-- \/bench -->)/gs, (section, start, id, end) => {
      const table = tables.find((candidate) => candidate.id === id);
      return table ? `${start}\n${toMarkdown(table)}\n${end}` : section;
    });
    if (filled !== text) writeFileSync(page, filled);
  }
}

export function writeCharts(charts: Record<string, string>): void {
  mkdirSync("docs/charts", { recursive: true });
  for (const [name, svg] of Object.entries(charts)) writeFileSync(`docs/charts/${name}`, svg);
}
