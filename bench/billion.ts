// npx tsx bench/billion.ts [--quick] [--write]
// A billion keys through a pipe into `bloomery build`. Needs GNU time, 10 GB of temporary files and 2 GB of memory.

import { cpus } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { parseArgs } from "node:util";
import { loadFile } from "bloomery/node";
import { writeTables } from "./lib/docs.js";
import { BLOOMERY, inTemporaryFolder, measureProcess } from "./lib/process.js";
import { type Table, toMarkdown } from "./lib/report.js";

// The keys are the integers from FIRST, which all have ten digits.
const FIRST = 1e9;
const LINE_BYTES = 11;
const BLOCK_KEYS = 1e5;
const PREFIX_DIGITS = 5;

const { values } = parseArgs({ options: { quick: { type: "boolean" }, write: { type: "boolean" } } });
if (values.quick && values.write) throw new Error("The figures of --quick are not fit for the docs.");
const count = values.quick ? 3e6 : 1e9;
const sampleSize = values.quick ? 1e5 : 1e7;

/** Writes one block of lines again and again, and changes only the digits that differ from the last time. */
async function feed(input: Writable): Promise<void> {
  const block = Buffer.from(Array.from({ length: BLOCK_KEYS }, (_, at) => `${FIRST + at}\n`).join(""));
  for (let first = FIRST; first < FIRST + count; first += BLOCK_KEYS) {
    for (let place = 0; place < PREFIX_DIGITS; place++) {
      const digit = `${first}`.charCodeAt(place);
      if (block[place] !== digit) for (let at = place; at < block.length; at += LINE_BYTES) block[at] = digit;
    }
    await new Promise<void>((resolve, reject) => input.write(block, (error) => (error ? reject(error) : resolve())));
  }
  input.end();
}

/** One key from each of `sampleSize` equal stretches of the `count` integers from `first`. */
function sampleFrom(first: number): Uint32Array {
  const stride = count / sampleSize;
  return new Uint32Array(sampleSize).map((_, at) => first + at * stride + ((at * 7) % stride));
}

async function measure(folder: string): Promise<Table> {
  const path = join(folder, "billion.bloom");
  const { seconds, megabytes } = await measureProcess([...BLOOMERY, "build", "-o", path], { feed });
  const filter = await loadFile(path);
  const { capacity, byteLength, errorRate } = filter.stats();
  const hitsFrom = (first: number) => filter.hasMany(sampleFrom(first)).reduce((hits, answer) => hits + answer, 0);
  const missed = sampleSize - hitsFrom(FIRST);
  if (missed > 0) throw new Error(`${missed} keys that were added test absent`);
  const sample = sampleSize.toLocaleString("en-US");
  return {
    id: "billion",
    title: "A billion keys through a pipe",
    head: [`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`, "measured"],
    rows: [
      ["Keys", count],
      ["Seconds", seconds],
      ["Million keys a second", count / seconds / 1e6],
      ["Capacity chosen", capacity],
      ["Filter, MB", byteLength / 1e6],
      ["Peak memory, MB", megabytes],
      [`False negatives among ${sample} of the keys`, missed],
      [
        `False positives among ${sample} other keys, % (${errorRate * 100} asked)`,
        (100 * hitsFrom(FIRST + count)) / sampleSize,
      ],
    ],
  };
}

const table = await inTemporaryFolder(measure);
console.log(`${table.title}\n\n${toMarkdown(table)}`);
if (values.write) writeTables([table]);
