import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { BloomFilter } from "../../src/index.ts";
import { Desk } from "../../src/node/bulk/desk.ts";
import { addLineFile, createBulkFilter, HashSpool } from "../../src/node/bulk/index.ts";
import { lockedTarget, RangeLocks } from "../../src/node/bulk/range-locks.ts";
import { HashList } from "../../src/staging/hashing.ts";
import { stageKeys } from "../../src/staging/keys.ts";
import { expectSameBytes, filterError } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { countOnes, integers } from "../support/keys.js";
import { fileOf, numberLines, watchWorkers } from "./files.js";

const COUNT = 1_000_000;
const text = numberLines(COUNT);

async function spoolOf(keys = [], seed = 0) {
  const spool = await HashSpool.open({ seed, flags: 0 });
  onTestFinished(() => spool.close());
  stageKeys(keys, spool.sink);
  return spool;
}

function hashesOf(keys) {
  const list = new HashList({ seed: 0, flags: 0 });
  stageKeys(keys, list.sink);
  return list.hashes;
}

test("a set gives one capacity and one filter, whatever its order, repeats and threads", async () => {
  const capacity = (await spoolOf(integers(COUNT).reverse())).capacity();
  // Pinned, since another value would change the bytes that a list of keys builds.
  expect(capacity).toBe(1008923);
  const path = fileOf(text);
  for (const [threads, sizing] of [
    [1, {}],
    [3, {}],
    [4, { errorRate: 1e-6 }],
    [2, { layout: "classic" }],
  ]) {
    const spool = await spoolOf(integers(70_000));
    await spool.addLineFile(path, { threads });
    await spool.addLineFile(fileOf("5\n6\n"));
    expect([spool.keys, spool.capacity()]).toEqual([COUNT + 70_002, capacity]);
    let done;
    const filter = await spool.build({ capacity, ...sizing }, { threads, onProgress: (now) => (done = now) });
    expect(done.keys).toBe(spool.keys);
    expectSameBytes(filter.toBytes(), BloomFilter.from(integers(COUNT), { capacity, ...sizing }).toBytes());
  }
});

test("the capacity covers the distinct keys with little to spare", async () => {
  for (const count of [0, 1, 2, 10, 58, 100, 1000, 30_000, 160_000, 330_000]) {
    for (let seed = 0; seed < 5; seed++) {
      const capacity = (await spoolOf(integers(count), seed)).capacity();
      expect(capacity).toBeGreaterThanOrEqual(Math.max(1, count));
      expect(capacity).toBeLessThanOrEqual(count * 1.035 + 1);
    }
  }
});

test("hashes gives each hash back", async () => {
  const spool = await spoolOf(integers(70_000));
  await spool.addLineFile(fileOf(numberLines(200_000, 70_000)), { threads: 2 });
  const parts = [];
  for await (const hashes of spool.hashes()) parts.push(new Uint8Array(hashes.buffer, 0, hashes.byteLength));
  const all = new BigUint64Array(new Uint8Array(Buffer.concat(parts)).buffer).sort();
  expectSameBytes(new Uint8Array(all.buffer), new Uint8Array(hashesOf(integers(270_000)).toSorted().buffer));
});

test("no temporary file is ever visible, and few keys need none", async () => {
  const folder = temporaryFolder();
  onTestFinished(vi.unstubAllEnvs);
  vi.stubEnv("TMPDIR", folder);
  expect((await spoolOf(integers(200_000))).keys).toBe(200_000);
  expect(readdirSync(folder)).toEqual([]);
  vi.stubEnv("TMPDIR", `${folder}/missing`);
  const filter = await (await spoolOf(integers(1000))).build({ capacity: 1000 });
  expect(countOnes(filter.hasMany(integers(1000)))).toBe(1000);
  await expect(spoolOf(integers(200_000))).rejects.toMatchObject({ code: "ENOENT" });
});

test("build refuses other hashing, a dead worker and a spool that is closed", async () => {
  const spool = await spoolOf(integers(COUNT));
  await expect(spool.build({ capacity: 1, seed: 1 })).rejects.toThrow(filterError("INCOMPATIBLE"));
  const workers = watchWorkers();
  const dying = spool.build({ capacity: COUNT }, { threads: 2, onProgress: () => workers[0]?.terminate() });
  await expect(dying).rejects.toThrow(filterError("WORKER_FAILED"));

  const other = await spoolOf(integers(COUNT));
  const closing = other.build({ capacity: COUNT }, { onProgress: () => other.close() });
  await expect(closing).rejects.toThrow(filterError("CLOSED"));
});

test.each([{ capacity: 100 }, { capacity: COUNT }, { capacity: COUNT, layout: "classic" }])(
  "range locks lose no insert in a filter of %j",
  async (options) => {
    const filter = createBulkFilter(options);
    filter.add(COUNT);
    await addLineFile(filter, fileOf(text), { threads: 3 });
    expectSameBytes(filter.toBytes(), BloomFilter.from(integers(COUNT + 1), options).toBytes());
  },
);

test.each([1e3, 2e4, 6e4, 1e6])("no page of a filter for %i keys is under two locks", (capacity) => {
  const { pages } = new BloomFilter({ capacity }).shape.geometry;
  const desk = new Desk();
  desk.hashes.set(hashesOf(integers(20_000)));
  const runs = desk.sortByRange(20_000, pages, 16);
  expect(runs.reduce((sum, run) => sum + run.length, 0)).toBe(20_000);
  const pagesOf = (run) => [...new Set(Array.from(run, (hash) => Number(((hash >> 28n) * BigInt(pages)) >> 36n)))];
  expect(runs.flatMap(pagesOf).length).toBe(pages);
});

test("a thread that meets a held lock keeps yielding, and finishes once it is free", () => {
  const filter = createBulkFilter({ capacity: COUNT });
  const target = lockedTarget(filter.store.memory, filter.shape.geometry.pages);
  const desk = new Desk();
  desk.hashes.set(hashesOf(integers(1000)));
  const locks = new Int32Array(target.locks);
  locks[0] = 1;
  const inserting = new RangeLocks(target).insert(desk, 1000);
  expect([inserting.next().done, inserting.next().done]).toEqual([false, false]);
  expect(countOnes(filter.hasMany(integers(1000)))).toBeLessThan(1000);
  locks[0] = 0;
  expect(inserting.next()).toEqual({ done: true, value: 1000 });
});
