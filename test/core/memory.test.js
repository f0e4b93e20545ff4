import { join } from "node:path";
import { BloomFilter } from "bloomery";
import { loadFile, saveFile } from "bloomery/node";
import { expect, onTestFinished, test, vi } from "vitest";
import { expectSameBytes, filterError } from "../support/expect.js";
import { temporaryFolder } from "../support/files.js";
import { countOnes, integers, named } from "../support/keys.js";

const MAX_BITS = (2 ** 32 - 2 ** 16) * 8;

test("100,000 small filters can come and go, and then live at once", () => {
  for (let at = 0; at < 100_000; at++) new BloomFilter({ capacity: 2000 }).add(at);
  const filters = Array.from({ length: 100_000 }, (_, at) => BloomFilter.from([at], { capacity: 2000 }));
  expect(filters.filter((filter, at) => filter.has(at) && !filter.has(at + 1))).toHaveLength(100_000);
});

test("a filter past 2^32 bits works, saves and loads", async () => {
  const path = join(temporaryFolder(), "large.bloom");
  const keys = named("k", 1000);
  await saveFile(BloomFilter.from(keys, { capacity: 5e8 }), path);
  const filter = await loadFile(path);
  expect([countOnes(filter.hasMany(keys)), countOnes(filter.hasMany(named("other", 1000)))]).toEqual([1000, 0]);
  expect(filter.stats()).toMatchObject({ capacity: 5e8, estimatedCount: 1000, overCapacity: false });
});

// The system maps only the pages that are touched, so these are cheap.
test.each([{ capacity: 3.4e9 }, { bits: MAX_BITS, hashes: 3 }])(
  "%j works up to the last byte of a memory",
  (options) => {
    const filter = new BloomFilter(options);
    expect(filter.addMany(integers(3000))).toBe(3000);
    expect(integers(4000).filter((key) => filter.has(key))).toEqual(integers(3000));
  },
);

test("one bit more is refused", () => {
  expect(() => new BloomFilter({ bits: MAX_BITS + 1, hashes: 3 })).toThrow(/over the limit of 4294901760/);
});

test("when the engine has no more wasm memories, filters up to 64 MiB still work", () => {
  const keys = integers(5000);
  const wanted = BloomFilter.from(keys, { capacity: 2e6 }).toBytes();
  const memory = vi.spyOn(WebAssembly, "Memory").mockImplementation(function refuse() {
    throw new RangeError("could not allocate memory");
  });
  onTestFinished(() => memory.mockRestore());

  expectSameBytes(BloomFilter.from(keys, { capacity: 2e6 }).toBytes(), wanted);
  expect(memory).toHaveBeenCalled();
  expect(new BloomFilter({ bits: 2 ** 29, hashes: 3 }).addMany(keys)).toBe(5000);
  expect(() => new BloomFilter({ bits: 2 ** 29 + 1, hashes: 3 })).toThrow(filterError("OUT_OF_MEMORY"));
});
