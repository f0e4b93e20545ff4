import { allOf, BloomFilter } from "bloomery";
import { describe, expect, test } from "vitest";
import { expectSameBytes, filterError } from "../support/expect.js";
import { countOnes, integers, mostHits, utf8 } from "../support/keys.js";

describe.each([{ capacity: 3000 }, { capacity: 500_000 }, { capacity: 3001, layout: "classic" }])("%j", (sizing) => {
  const holding = (count, first, options) => BloomFilter.from(integers(count, first), { ...sizing, ...options });

  test("two halves merged are one build, with the receiver's metadata", () => {
    const ours = holding(1500, 0, { metadata: { side: "ours" } });
    const theirs = holding(1500, 1500, { metadata: { side: "theirs" } });
    const [before, whole] = [ours.toBytes(), holding(3000, 0, { metadata: { side: "ours" } }).toBytes()];
    expectSameBytes(ours.union(theirs).toBytes(), whole);
    expectSameBytes(ours.toBytes(), before);
    ours.merge(theirs);
    ours.merge(ours);
    expectSameBytes(ours.toBytes(), whole);
  });

  test("an intersection keeps the common keys and drops nearly all others", () => {
    const both = holding(2000, 0).intersection(holding(2000, 1000));
    expect(countOnes(both.hasMany(integers(1000, 1000)))).toBe(1000);
    expect(countOnes(both.hasMany(integers(1000, 0)))).toBeLessThan(mostHits(10));
  });

  test("a clone is independent, and clear keeps the options", () => {
    const filter = holding(10, 0, { trim: true, metadata: { list: [1] } });
    const clone = filter.clone();
    expectSameBytes(clone.toBytes(), filter.toBytes());
    clone.metadata.list.push(2);
    filter.clear();
    expect([filter.has(1), clone.has(" 1")]).toEqual([false, true]);
    expectSameBytes(filter.toBytes(), holding(0, 0, { trim: true, metadata: { list: [1] } }).toBytes());
  });
});

test.each([
  [{ seed: 1 }, /seed/],
  [{ trim: true }, /trim/],
  [{ ignoreAsciiCase: true }, /ignoreAsciiCase/],
  [{ capacity: 2000 }, /1000 keys.*2000 keys/],
  [{ layout: "classic" }, /blocked.*classic/],
])("filters that differ by %j do not combine", (options, message) => {
  const [ours, theirs] = [new BloomFilter({ capacity: 1000 }), new BloomFilter({ capacity: 1000, ...options })];
  for (const call of ["merge", "union", "intersection"]) {
    expect(() => ours[call](theirs)).toThrow(filterError("INCOMPATIBLE"));
    expect(() => ours[call](theirs)).toThrow(message);
    expect(() => ours[call]({})).toThrow(TypeError);
  }
});

test("allOf multiplies the rates of filters with different seeds", () => {
  const filters = [1, 2].map((seed) => BloomFilter.from(integers(20_000), { errorRate: 0.1, seed }));
  const both = allOf(...filters);
  expect(countOnes(both.hasMany(integers(20_000)))).toBe(20_000);
  const strangers = integers(30_000, 1e6);
  const answers = both.hasMany(strangers.values());
  expect(countOnes(answers)).toBeLessThan(mostHits(300));
  expect([...answers]).toEqual(Array.from(strangers, (key) => +both.has(key)));
});

test("allOf reads a generator once, and refuses what is not a local filter", () => {
  const both = allOf(BloomFilter.from(["a", "b"]), BloomFilter.from(["b", "c"]));
  function* reused() {
    const buffer = Buffer.alloc(1);
    for (const letter of "abc") yield buffer.fill(utf8(letter));
  }
  expect([...both.hasMany(reused())]).toEqual([0, 1, 0]);
  expect(() => allOf()).toThrow(TypeError);
  expect(() => allOf([both])).toThrow(TypeError);
  expect(() => allOf({ has: async () => false, hasMany: async () => [] }).has("a")).toThrow(TypeError);
});
