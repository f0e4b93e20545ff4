import { join } from "node:path";
import { BloomFilter } from "bloomery";
import { loadFile, saveFile } from "bloomery/node";
import { SharedBloomFilter } from "bloomery/shared";
import { describe, expect, test } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { countOnes, integers } from "../support/keys.js";
import { race, startThread } from "./threads.js";

describe.each(["blocked", "classic"])("threads on the %s layout", (layout) => {
  test.each([
    ["addMany", 300_000],
    ["add", 40_000],
  ])("lose no insert by %s, and give the bytes of one thread", async (task, count) => {
    const options = { capacity: 3 * count, errorRate: 0.001, layout };
    const filter = new SharedBloomFilter(options);
    await race(
      filter,
      task,
      [0, 1, 2].map((at) => ({ first: at * count, count })),
    );
    expectSameBytes(filter.toBytes(), BloomFilter.from(integers(3 * count), options).toBytes());
  });

  // Only in a small filter do two threads often write one word at the same moment.
  test("lose no insert where they collide", async () => {
    const filter = new SharedBloomFilter({ capacity: 8000, errorRate: 1e-6, layout });
    const arrivals = new Int32Array(new SharedArrayBuffer(4));
    const shares = [0, 4000].map((first) => ({ first, count: 4000, arrivals }));
    expect(await race(filter, "collide", shares)).toEqual([0, 0]);
  });

  test("that race on the same keys tell at least one that each is new", async () => {
    const count = 200_000;
    const filter = new SharedBloomFilter({ capacity: count, errorRate: 1e-10, layout });
    const [a, b, c] = await race(filter, "addMany", [{ count }, { count }, { count }]);
    expect(countOnes(a.map((isNew, at) => isNew | b[at] | c[at]))).toBe(count);
  });
});

test("merging and saving while a thread adds lose nothing", async () => {
  const options = { capacity: 1_000_000 };
  const filter = new SharedBloomFilter(options);
  const path = join(temporaryFolder(), "live.bloom");
  const stop = new Int32Array(new SharedArrayBuffer(8));
  const { result } = await startThread(filter, "addUntilStopped", { stop, count: 1_000_000 });
  for (let round = 0; round < 10; round++) {
    filter.merge(BloomFilter.from(integers(20_000, 1e9 + round * 20_000), options));
    const before = Atomics.load(stop, 1);
    await saveFile(filter, path);
    expect(countOnes((await loadFile(path)).hasMany(integers(before)))).toBe(before);
  }
  Atomics.store(stop, 0, 1);
  const expected = BloomFilter.from(integers(await result), options);
  expected.addMany(integers(200_000, 1e9));
  expectSameBytes(filter.toBytes(), expected.toBytes());
});

test("workers that are terminated in mid-insert harm no other thread", async () => {
  const options = { capacity: 50_000 };
  const filter = new SharedBloomFilter(options);
  for (let round = 0; round < 4; round++) {
    const { worker } = await startThread(filter, "addForEver", { first: round * 10_000, count: 10_000 });
    await new Promise((resume) => setTimeout(resume, 3 * round));
    await worker.terminate();
  }
  filter.addMany(integers(50_000));
  expectSameBytes(filter.toBytes(), BloomFilter.from(integers(50_000), options).toBytes());
});
