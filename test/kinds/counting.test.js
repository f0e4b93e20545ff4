import { join } from "node:path";
import { BloomFilter, CountingBloomFilter } from "bloomery";
import { loadFile, saveFile } from "bloomery/node";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { countOnes, integers } from "../support/keys.js";

test.each([
  [10_000, 0.01],
  [10_000, 1e-9],
  [200_000, 1e-4],
])("deleting the even ones of %i keys at %f leaves a filter of the odd ones", (capacity, errorRate) => {
  const [even, odd] = [0, 1].map((parity) => integers(capacity).filter((key) => key % 2 === parity));
  const [filter, expected] = [1, 2].map(() => new CountingBloomFilter({ capacity, errorRate }));
  filter.addMany(integers(capacity));
  expect(filter.deleteMany(even)).toBe(even.length);
  expect(countOnes(filter.hasMany(odd))).toBe(odd.length);
  expected.addMany(odd);
  expectSameBytes(filter.toBytes(), expected.toBytes());
});

test("even in an overfull filter, deleting keys that were added loses no other, and count is an upper bound", () => {
  const steps = fc.array(fc.tuple(fc.nat(40), fc.integer({ min: -9, max: 9 })), { minLength: 50, maxLength: 200 });
  const property = fc.property(steps, (changes) => {
    const filter = new CountingBloomFilter({ capacity: 1 });
    const counts = Array(41).fill(0);
    for (const [key, wanted] of changes) {
      const change = Math.max(wanted, -counts[key]);
      counts[key] += change;
      if (change > 0) filter.addMany(Array(change).fill(key));
      else expect(filter.deleteMany(Array(-change).fill(key))).toBe(Math.abs(change));
    }
    expect(counts.every((count, key) => filter.count(key) >= Math.min(count, 15))).toBe(true);
    expect(counts.every((count, key) => count === 0 || filter.has(key))).toBe(true);
  });
  fc.assert(property, { seed: 3, numRuns: 50 });
});

test.each([0.01, 1e-9])("counters at %f count up and down to 14, and stick at 15", (errorRate) => {
  const filter = new CountingBloomFilter({ capacity: 1000, errorRate });
  for (let count = 1; count <= 14; count++) {
    expect(filter.add("a")).toBe(count === 1);
    expect(filter.count("a")).toBe(count);
  }
  for (let count = 13; count >= 0; count--) {
    expect(filter.delete("a")).toBe(true);
    expect(filter.count("a")).toBe(count);
  }
  expect(filter.has("a")).toBe(false);
  filter.addMany(Array(15).fill("a"));
  expect(filter.deleteMany(Array(40).fill("a"))).toBe(40);
  filter.addMany(Array(40).fill("a"));
  expect(filter.count("a")).toBe(15);
  expect(filter.stats().saturatedCounters).toBe(filter.stats().hashes);
});

test("deleting a key that tests absent changes nothing", () => {
  const filter = new CountingBloomFilter({ capacity: 1000, errorRate: 1e-4 });
  filter.addMany(integers(1000));
  const absent = integers(5000, 1000).filter((key) => !filter.has(key));
  const before = filter.toBytes();
  expect(filter.delete(absent[0])).toBe(false);
  expect(filter.deleteMany(absent)).toBe(0);
  expectSameBytes(filter.toBytes(), before);
  expect(filter.deleteMany([7, 7])).toBe(1);
  expect(() => filter.deleteMany("7")).toThrow(TypeError);
});

test("dedupe counts only the items that it returns", () => {
  const filter = new CountingBloomFilter({ capacity: 500, errorRate: 0.2 });
  const empty = filter.toBytes();
  const fresh = filter.dedupe([...integers(500), ...integers(500)]);
  expect(fresh.length).toBeLessThan(500);
  expect(filter.deleteMany(fresh)).toBe(fresh.length);
  expectSameBytes(filter.toBytes(), empty);
});

test.each([
  [1, 0.01],
  [5000, 1e-6],
  [300_000, 0.01],
])("toBloomFilter of %i keys at %f is the plain filter of those keys", (capacity, errorRate) => {
  const options = { capacity, errorRate, seed: 9, trim: true, metadata: { list: "a" } };
  const filter = new CountingBloomFilter(options);
  filter.addMany(integers(capacity + 100));
  filter.deleteMany(integers(100, capacity));
  const plain = filter.toBloomFilter();
  expectSameBytes(plain.toBytes(), BloomFilter.from(integers(capacity), options).toBytes());
  expect(plain.stats().byteLength * 4).toBe(filter.stats().byteLength);
});

test("a save holds the keys that are deleted while it runs", async () => {
  const path = join(temporaryFolder(), "filter.bloom");
  const filter = new CountingBloomFilter({ capacity: 100_000 });
  filter.addMany(integers(100_000));
  const before = filter.toBytes();
  const saving = saveFile(filter, path);
  filter.deleteMany(integers(100_000));
  await saving;
  expectSameBytes((await loadFile(path)).toBytes(), before);
  expect(filter.stats().estimatedCount).toBe(0);
});

test("counters work up to 4 GiB, and more are refused", () => {
  const filter = new CountingBloomFilter({ capacity: 8.4e8 });
  expect(filter.addMany(integers(1000))).toBe(1000);
  expect(filter.deleteMany(integers(1000, 500))).toBe(500);
  expect(countOnes(filter.hasMany(integers(2000)))).toBe(500);
  expect(() => new CountingBloomFilter({ capacity: 9e8 })).toThrow(/4 GiB/);
  expect(() => new CountingBloomFilter({})).toThrow(/capacity/);
});
