// Cold lookups: a fresh process for each run, timed from before the import to the first answer.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { BloomFilter } from "bloomery";
import { saveFile } from "bloomery/node";
import { BloomFilter as PeerFilter } from "bloomfilter";
import { measureRequests } from "../lib/cold-requests.js";
import { keyOf } from "../lib/keys.js";
import type { Report, SuiteOptions } from "../lib/report.js";

const KEY = JSON.stringify(keyOf("id", 0));
const MIB = 2 ** 20;
// About as many keys as a mebibyte holds at 1%.
const KEYS_PER_MIB = 835_000;

interface Cost {
  ms: number;
  peakMib: number;
}

/** The source of a module that times `body`, which sets `found`. It imports nothing before the clock starts. */
function program(body: string): string {
  return `const start = process.hrtime.bigint();
    ${body}
    const ms = Number(process.hrtime.bigint() - start) / 1e6;
    const peakMib = process.resourceUsage().maxRSS / 1024;
    if (!found) throw new Error("The key was not found");
    console.log(JSON.stringify({ ms, peakMib }));`;
}

const ours = (call: string, file: string) => `const { ${call} } = await import("bloomery/node");
  const found = (await ${call}("${file}")).has(${KEY});`;

const peers = (load: string) => `const { BloomFilter } = await import("bloomfilter");
  const { readFileSync } = await import("node:fs");
  ${load}
  const found = filter.test(${KEY});`;

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];

/** The median of each case. Cases take turns, so a slow spell of the machine falls on all of them. */
function timeProcesses<Name extends string>(folder: string, cases: Record<Name, string>, rounds: number) {
  const runs = Object.entries<string>(cases).map(([name, body]) => {
    writeFileSync(join(folder, `${name}.mjs`), program(body));
    return { name, costs: [] as Cost[] };
  });
  for (let round = 0; round < rounds; round++) {
    for (const { name, costs } of runs) {
      // Through a shell that forks, since Linux would hand this process's peak memory down to a direct child.
      const command = ["-c", '"$0" "$1"; exit $?', process.execPath, `${name}.mjs`];
      costs.push(JSON.parse(execFileSync("sh", command, { cwd: folder, encoding: "utf8" })));
    }
  }
  const medians = runs.map(({ name, costs }) => [
    name,
    { ms: median(costs.map(({ ms }) => ms)), peakMib: median(costs.map(({ peakMib }) => peakMib)) },
  ]);
  return Object.fromEntries(medians) as Record<Name, Cost>;
}

/** Writes both libraries' filters of the same keys. Returns ours, and the peer's number of hashes. */
async function writeRivals(folder: string, count: number) {
  const filter = new BloomFilter({ capacity: count });
  const peer = PeerFilter.withTargetError(count, 0.01);
  for (let first = 0; first < count; first += 10_000) {
    const keys = Array.from({ length: 10_000 }, (_, at) => keyOf("id", first + at));
    filter.addMany(keys);
    for (const key of keys) peer.add(key);
  }
  await saveFile(filter, join(folder, "keys.bloom"));
  writeFileSync(join(folder, "peer.json"), JSON.stringify(peer));
  writeFileSync(join(folder, "peer.words"), peer.buckets);
  return { filter, hashes: peer.k };
}

async function measure(folder: string, quick: boolean): Promise<Report> {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules/bloomery"), "junction");
  symlinkSync(resolve("node_modules/bloomfilter"), join(folder, "node_modules/bloomfilter"), "junction");
  const count = quick ? 100_000 : 10_000_000;
  const { filter, hashes } = await writeRivals(folder, count);
  for (const [name, mib] of Object.entries({ small: 1, large: quick ? 8 : 1024 })) {
    const sized = BloomFilter.from([keyOf("id", 0)], { capacity: mib * KEYS_PER_MIB });
    await saveFile(sized, join(folder, `${name}.bloom`));
  }

  const rivals = {
    open: ours("openFile", "keys.bloom"),
    load: ours("loadFile", "keys.bloom"),
    json: peers('const filter = BloomFilter.fromJSON(readFileSync("peer.json", "utf8"));'),
    words: peers(`const bytes = readFileSync("peer.words");
      const filter = new BloomFilter(new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4), ${hashes});`),
  };
  const { open, load, json, words } = timeProcesses(folder, rivals, quick ? 3 : 15);
  const sizes = { small: ours("openFile", "small.bloom"), large: ours("openFile", "large.bloom") };
  const { small, large } = timeProcesses(folder, sizes, quick ? 3 : 31);
  const remote = await measureRequests(filter.toBytes(), quick ? 20 : 1000);

  const row = (name: string, file: string, { ms, peakMib }: Cost) => [
    name,
    statSync(join(folder, file)).size / MIB,
    ms,
    peakMib,
  ];
  const keys = `${count.toLocaleString("en-US")} keys`;
  return {
    tables: [
      {
        id: "cold",
        title: "From before the import to the first answer, in a fresh process",
        head: ["call", "file, MiB", "ms", "peak memory, MiB"],
        rows: [
          row(`\`openFile\`, ${keys}`, "keys.bloom", open),
          row(`\`loadFile\`, ${keys}`, "keys.bloom", load),
          row(`\`bloomfilter\` \`fromJSON\`, ${keys}`, "peer.json", json),
          row(`\`bloomfilter\` from raw words, ${keys}`, "peer.words", words),
          row("`openFile`, a small file", "small.bloom", small),
          row("`openFile`, a large file", "large.bloom", large),
        ],
      },
    ],
    targets: [
      { name: "`fromJSON`'s time ÷ `openFile`'s", measured: json.ms / open.ms, atLeast: 50 },
      { name: "time, 1 GiB file ÷ 1 MiB file", measured: large.ms / small.ms, atMost: 1.25 },
      { name: "peak memory, 1 GiB file ÷ 1 MiB file", measured: large.peakMib / small.peakMib, atMost: 1.02 },
      { name: "requests for the first remote answer", measured: remote.firstRequests, atMost: 2 },
      { name: "KiB of the file for the first remote answer", measured: remote.firstBytes / 1024, atMost: 12 },
      { name: "most requests for a later key", measured: remote.mostLaterRequests, atMost: 1 },
    ],
  };
}

export async function run({ quick }: SuiteOptions): Promise<Report> {
  const folder = mkdtempSync(join(tmpdir(), "bloomery-bench-"));
  try {
    return await measure(folder, quick);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
