import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { expect, test } from "vitest";
import { rowGroupsThatMayHold } from "../../examples/parquet/row-groups.mjs";
import { ROOT } from "../support/programs.js";

// Written by DuckDB: two row groups of 2,048 rows, with the columns `tag` (text) and `key` (INT64).
const PATH = join(ROOT, "test/interop/fixtures/parquet/duckdb-row-groups.parquet");
const WITHOUT_LENGTH = join(ROOT, "../shared/interop/parquet/data_index_bloom_encoding_stats.parquet");

function run(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(ROOT, "examples/parquet/main.mjs"), ...args]);
  return { status, out: `${stdout}`, error: `${stderr}` };
}

/** The file in memory, with a record of each range that is read. */
function watched(path) {
  const bytes = new Uint8Array(readFileSync(path));
  const reads = [];
  const slice = (start, end = bytes.length) => {
    reads.push([start, end]);
    return bytes.slice(start, end).buffer;
  };
  return { byteLength: bytes.length, slice, reads };
}

test("lists every row group that holds a value, and few others", async () => {
  const rows = await parquetReadObjects({ file: await asyncBufferFromFile(PATH) });
  const groups = [0, 2048].map((first) => new Set(rows.slice(first, first + 2048).map(({ key }) => key)));
  const file = watched(PATH);
  let needless = 0;
  for (const key of new Set([...groups[0], ...groups[1]])) {
    const holding = [0, 1].filter((index) => groups[index].has(key));
    const listed = await rowGroupsThatMayHold(file, "key", `${key}`);
    expect(listed).toEqual(expect.arrayContaining(holding));
    needless += listed.length - holding.length;
  }
  expect(needless).toBeLessThan(50);
});

test("reads only the footer and the column's filters", async () => {
  const file = watched(PATH);
  await rowGroupsThatMayHold(file, "key", "1");
  expect(file.reads).toEqual([
    [file.byteLength - 4096, file.byteLength],
    [9969, 9969 + 528],
    [10544, 10544 + 1040],
  ]);
});

test.skipIf(!existsSync(WITHOUT_LENGTH))("takes a filter's length from its header if the footer has none", async () => {
  expect(await rowGroupsThatMayHold(watched(WITHOUT_LENGTH), "String", "Hello")).toEqual([0]);
  expect(await rowGroupsThatMayHold(watched(WITHOUT_LENGTH), "String", "Goodbye")).toEqual([]);
});

test("runs as a command", () => {
  expect(run(PATH, "tag", "tag3")).toEqual({ status: 0, out: "0\n1\n", error: "" });
  expect(run(PATH, "tag", "tag7")).toEqual({ status: 0, out: "", error: "" });
  expect(run(PATH, "key", "1.5")).toMatchObject({ status: 2, error: expect.stringContaining("holds integers") });
  expect(run(PATH, "id", "1")).toMatchObject({ status: 2, error: expect.stringContaining("The columns are tag, key") });
});
