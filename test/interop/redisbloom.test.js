import { RedisBloomDump } from "bloomery/interop";
import { expect, test } from "vitest";
import { expectSameBytes, filterError } from "../support/expect.js";
import { countOnes, named } from "../support/keys.js";
import { fileWith } from "./formats.js";

const KEYS = named("k", 1000);
const CHAIN = Buffer.from(fileWith(RedisBloomDump, KEYS));
const chunks = () => RedisBloomDump.fromBytes(CHAIN).toChunks();

test("takes replies as clients give them, and pieces that are cut smaller", () => {
  const [header] = chunks();
  const bits = CHAIN.subarray(header.data.length);
  const small = Array.from({ length: bits.length / 8 }, (_, at) => [at * 8 + 9, bits.subarray(at * 8, at * 8 + 8)]);
  for (const replies of [
    [...chunks().map(({ iterator, data }) => [`${iterator}`, data]), [0, Buffer.alloc(0)]],
    [...chunks().map(({ iterator, data }) => ({ iterator, chunk: data })), { iterator: 0, chunk: null }],
    [header, ...small].reverse().values(),
  ]) {
    expectSameBytes(RedisBloomDump.fromChunks(replies).toBytes(), CHAIN);
  }
});

test("a missing, repeated or cut chunk is an error", () => {
  for (const [at, { iterator, data }] of chunks().entries()) {
    for (const instead of [[], [chunks()[at], chunks()[at]], [{ iterator, data: data.subarray(0, -1) }]]) {
      expect(() => RedisBloomDump.fromChunks(chunks().toSpliced(at, 1, ...instead))).toThrow(filterError("CORRUPT"));
    }
  }
  expect(() => RedisBloomDump.fromChunks([])).toThrow(filterError("CORRUPT"));
  expect(() => RedisBloomDump.fromChunks([[1, "text"]])).toThrow(/ask the client for buffers/);
});

test("a piece has at most 16 MiB", () => {
  const filter = new RedisBloomDump({ capacity: 13e6 });
  filter.addMany(KEYS);
  const pieces = filter.toChunks();
  expect(pieces.length).toBe(3);
  expect([pieces[1].iterator, pieces[1].data.length]).toEqual([2 ** 24 + 1, 2 ** 24]);
  expect(countOnes(RedisBloomDump.fromChunks(pieces).hasMany(KEYS))).toBe(KEYS.length);
});

test.each([1, 2, 3000])("with expansion %i, a chain grows alike in bulk, one by one and across a save", (expansion) => {
  const keys = KEYS.flatMap((key, at) => [key, KEYS[at >> 1], key]);
  const options = { capacity: expansion === 3000 ? 100 : 7, expansion };
  let single = new RedisBloomDump(options);
  const expected = keys.map((key, at) => {
    if (at === 1234) single = RedisBloomDump.fromChunks(single.toChunks());
    return Number(single.add(key));
  });
  const bulk = new RedisBloomDump(options);
  const isNew = new Uint8Array(keys.length);
  bulk.addMany(keys, isNew);
  expect(isNew.join("")).toBe(expected.join(""));
  expectSameBytes(bulk.toBytes(), single.toBytes());
  expect(countOnes(bulk.hasMany(keys))).toBe(keys.length);
  bulk.clear();
  expectSameBytes(bulk.toBytes(), new RedisBloomDump(options).toBytes());
});

test("a full filter takes repeats without growing, and without scaling refuses a new key", () => {
  for (const nonScaling of [false, true]) {
    const filter = new RedisBloomDump({ capacity: 3, errorRate: 1e-6, nonScaling });
    expect(filter.addMany(["a", "b", "c", "a", "c"])).toBe(3);
    const before = filter.toBytes();
    expect(filter.toChunks().length).toBe(2);
    if (!nonScaling) continue;
    expect(() => filter.add("d")).toThrow(filterError("FULL"));
    expect(() => filter.addMany(new Set(["a", "d"]))).toThrow(filterError("FULL"));
    expectSameBytes(filter.toBytes(), before);
  }
});

test("an exponent is the modulus, and a chain of such filters grows by powers of two", () => {
  // 1,024 bits, in a file that has 64 more.
  const plain = Buffer.from(fileWith(RedisBloomDump, KEYS.slice(0, 90), { capacity: 90 }));
  expect(plain.readBigUInt64LE(28)).toBe(1024n);
  const rounded = Buffer.concat([plain, Buffer.alloc(8)]);
  rounded.writeUInt32LE(4, 12);
  rounded.writeBigUInt64LE(136n, 20);
  rounded.writeBigUInt64LE(1088n, 28);
  rounded[72] = 10;
  const filter = RedisBloomDump.fromBytes(rounded);
  expect(filter.hasMany(KEYS)).toEqual(RedisBloomDump.fromBytes(plain).hasMany(KEYS));
  filter.addMany(KEYS.slice(0, 150));
  // 180 keys at 12.47 bits are 2,245 bits; 4,096 bits hold 328.
  const second = Buffer.from(filter.toBytes()).subarray(73);
  expect([second.readBigUInt64LE(8), second.readBigUInt64LE(44), second[52]]).toEqual([4096n, 328n, 12]);
});

test("a header may state the usual seed, but no other", () => {
  const withSeed = (seed) => {
    const { length } = chunks()[0].data;
    const file = Buffer.concat([CHAIN.subarray(0, length), Buffer.alloc(8), CHAIN.subarray(length)]);
    file[15] |= 0x80;
    file.writeBigUInt64LE(seed, length);
    return RedisBloomDump.fromBytes(file);
  };
  expectSameBytes(withSeed(0xc6a4a7935bd1e995n).toBytes(), CHAIN);
  expect(() => withSeed(1n)).toThrow(filterError("UNSUPPORTED_VERSION"));
});

test("a chain may have 2,048 sub-filters and no more", () => {
  const one = Buffer.from(fileWith(RedisBloomDump, [], { capacity: 1 }));
  const withLinks = (count) => {
    const file = Buffer.concat([
      one.subarray(0, 20),
      ...Array(count).fill(one.subarray(20, 73)),
      Buffer.alloc(8 * count),
    ]);
    file.writeUInt32LE(count, 8);
    return RedisBloomDump.fromBytes(file);
  };
  expect(withLinks(2048).add("a")).toBe(true);
  expect(() => withLinks(2049)).toThrow(filterError("TOO_LARGE"));
});
