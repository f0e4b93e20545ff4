import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { OUR_CALLS, speedup, type Timings, timeRatio } from "../lib/headline.js";
import { figure, geometricMean, type Report, type SuiteOptions } from "../lib/report.js";

/** Where .ci/run installs them, and what each needs to run TypeScript. */
const RUNTIMES = [
  { name: "Node", program: ".tools/bin/node22", flags: ["--import", "tsx"] },
  { name: "Node", program: ".tools/bin/node24", flags: ["--import", "tsx"] },
  { name: "Bun", program: ".tools/bin/bun", flags: [] },
];

export function run({ quick }: SuiteOptions): Report {
  const rows: string[][] = [];
  for (const { name, program, flags } of RUNTIMES) {
    if (!existsSync(program)) {
      console.log(`Skipping ${program}: .ci/install/runtimes.sh installs it.`);
      continue;
    }
    const output = (...args: string[]) => execFileSync(program, args, { encoding: "utf8" });
    const version = output("--version").trim().replace("v", "");
    const sizes = quick ? ["10000", "1"] : ["1000000", "3"];
    const timings: Timings = JSON.parse(output(...flags, "bench/lib/headline-process.ts", ...sizes));
    for (const [capacity, times] of Object.entries(timings)) {
      const cells = OUR_CALLS.map(
        (call) => `${figure(geometricMean(times[call] ?? []))} (${figure(speedup(times, call))}×)`,
      );
      const overNative = times.native ? figure(timeRatio(times, "addLines", "native")) : "";
      const atStrictRate = figure(timeRatio(times, "strictLines", "addLines"));
      rows.push([`${name} ${version}, ${capacity}`, ...cells, overNative, atStrictRate]);
    }
  }
  const head = ["ns a key (over bloomfilter)", ...OUR_CALLS, "addLines time over native", "at 1e-6 over 1%"];
  return { tables: [{ id: "runtimes", title: "Other runtimes", head, rows }], targets: [] };
}
