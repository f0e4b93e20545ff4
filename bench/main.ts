// npm run bench -- [SUITE...] [--quick] [--write]
// Each file in bench/suites/ is a suite. It gets a process of its own, so none warms or pollutes another's call sites.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { writeCharts, writeTables } from "./lib/docs.js";
import { type Report, type SuiteOptions, targetTable, toMarkdown } from "./lib/report.js";

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false }, write: { type: "boolean", default: false } },
  allowPositionals: true,
});
const suites = readdirSync("bench/suites").map((file) => basename(file, ".ts"));

async function runSuite(name: string): Promise<void> {
  console.log(`\n# ${name}: Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
  const suite: { run(options: SuiteOptions): Report | Promise<Report> } = await import(`./suites/${name}.ts`);
  const { tables, targets, charts = {} } = await suite.run({ quick: values.quick });
  if (targets.length > 0) tables.push(targetTable(`${name}-targets`, targets));
  for (const table of tables) console.log(`\n${table.title}\n\n${toMarkdown(table)}`);
  if (!values.write) return;
  writeTables(tables);
  writeCharts(charts);
}

const unknown = positionals.find((name) => !suites.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". The suites are ${suites.join(", ")}.`);
if (values.quick && values.write) throw new Error("The figures of --quick are not fit for the docs.");

if (positionals.length === 1) {
  await runSuite(positionals[0]);
} else {
  const flags = process.argv.slice(2).filter((argument) => argument.startsWith("--"));
  for (const name of positionals.length > 0 ? positionals : suites) {
    const child = spawnSync(process.execPath, [...process.execArgv, process.argv[1], name, ...flags], {
      stdio: "inherit",
    });
    if (child.status !== 0) process.exitCode = 1;
  }
}
