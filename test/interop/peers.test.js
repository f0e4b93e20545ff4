// Against the real packages, in both directions.

import bloomFilters from "bloom-filters";
import { BloomFiltersJson, BloomfilterJson, ParquetFilter } from "bloomery/interop";
import { BloomFilter as Bloomfilter } from "bloomfilter";
import fc from "fast-check";
import { hashParquetValue, sbbfInsert } from "hyparquet/src/bloom.js";
import { expect, test } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { named } from "../support/keys.js";

const { BloomFilter: BloomFilters } = bloomFilters;

const unit = fc
  .oneof(fc.nat(0x7f), fc.nat(0x900), fc.nat(0xffff), fc.integer({ min: 0xd800, max: 0xdfff }))
  .map((code) => String.fromCharCode(code));
const text = fc.oneof(
  fc.string({ maxLength: 80, size: "max" }),
  fc.string({ unit: "binary", maxLength: 20 }),
  fc.string({ unit, maxLength: 20 }),
);
const list = (key) => fc.array(key, { maxLength: 25 });
const holds = (property, numRuns) => fc.assert(property, { seed: 7, numRuns });

/** `peer` and its calls, against `Class`: the same file, and the same answers on each other's. */
function expectAgreement(Class, peer, { save, load, has }, members, strangers) {
  const ours = Class.fromJSON(save(peer));
  for (const key of members) peer.add(key);
  ours.addMany(members);
  expect(JSON.stringify(ours)).toBe(JSON.stringify(save(peer)));
  const keys = [...members, ...strangers];
  const reloaded = load(JSON.parse(JSON.stringify(ours)));
  const answers = keys.map((key) => has(reloaded, key));
  const read = Class.fromJSON(JSON.stringify(save(peer)));
  expect(Array.from(read.hasMany(keys), Boolean)).toEqual(answers);
  expect(keys.map((key) => read.has(key))).toEqual(answers);
}

const BLOOMFILTER = {
  save: (peer) => peer.toJSON(),
  load: (json) => Bloomfilter.fromJSON(json),
  has: (peer, key) => peer.test(key),
};
const BLOOM_FILTERS = {
  save: (peer) => peer.saveAsJSON(),
  load: (json) => BloomFilters.fromJSON(json),
  has: (peer, key) => peer.has(key),
};

test("bloomfilter: any size, count of hashes and keys", () => {
  const keys = list(fc.oneof(text, fc.maxSafeInteger(), fc.bigInt()));
  const agree = (bits, hashes, members, strangers) =>
    expectAgreement(BloomfilterJson, new Bloomfilter(bits, hashes), BLOOMFILTER, members, strangers);
  holds(fc.property(fc.integer({ min: 1, max: 3000 }), fc.integer({ min: 1, max: 70 }), keys, keys, agree), 300);
});

test("bloom-filters: any size, count of hashes, seed and keys", () => {
  const keys = list(fc.oneof(text, fc.uint8Array({ maxLength: 70, size: "max" }).map(Buffer.from)));
  const size = fc.oneof(
    fc.integer({ min: 1, max: 3000 }),
    fc.integer({ min: 100, max: 30_000 }).map((tenths) => tenths / 10),
  );
  const seed = fc.oneof(fc.integer({ min: -3, max: 1 }), fc.maxSafeInteger(), fc.constantFrom(0.5, -1.5, 2 ** 32 - 1));
  const agree = (bits, hashes, seed, members, strangers) => {
    const peer = new BloomFilters(bits, hashes);
    peer.seed = seed;
    expectAgreement(BloomFiltersJson, peer, BLOOM_FILTERS, members, strangers);
  };
  holds(fc.property(size, fc.integer({ min: 1, max: 40 }), seed, keys, keys, agree), 150);
});

test("bloom-filters: a count of hashes with a fraction is rounded up, as its loop does", () => {
  const peer = new BloomFilters(500, 3.2);
  const keys = named("k", 300);
  for (const key of keys.slice(0, 100)) peer.add(key);
  const answers = BloomFiltersJson.fromJSON(peer.saveAsJSON()).hasMany(keys);
  expect(Array.from(answers, Boolean)).toEqual(keys.map((key) => peer.has(key)));
});

test("filters with a memory of their own, and long keys", () => {
  const keys = [...named("k", 300), "é".repeat(2000), `${"x".repeat(90_000)}\ud800`, "last"];
  expectAgreement(BloomfilterJson, new Bloomfilter(3_000_001, 7), BLOOMFILTER, keys, named("other", 50));
  expectAgreement(BloomFiltersJson, new BloomFilters(3_000_001, 7), BLOOM_FILTERS, keys, named("other", 50));
});

test("new filters are sized as the packages size them", () => {
  const same = (capacity, errorRate) => {
    const options = { capacity, errorRate };
    expect(new BloomfilterJson(options).toJSON()).toEqual(Bloomfilter.withTargetError(capacity, errorRate).toJSON());
    expect(new BloomFiltersJson(options).toJSON()).toEqual(BloomFilters.create(capacity, errorRate).saveAsJSON());
  };
  const rate = fc.integer({ min: 1, max: 3000 }).map((step) => 2 ** (-step / 100));
  holds(fc.property(fc.integer({ min: 1, max: 2000 }), rate, same), 100);
});

/** The bitset that hyparquet's functions build is ours. */
function expectSameBitset(byteLength, keyType, type, keys) {
  const blocks = new Uint32Array(byteLength / 4);
  for (const key of keys) sbbfInsert(blocks, hashParquetValue(key, { type }));
  const ours = new ParquetFilter({ byteLength, keyType });
  ours.addMany(keys);
  expectSameBytes(ours.toBytes().subarray(-byteLength), new Uint8Array(blocks.buffer));
}

test.each([
  ["string", "BYTE_ARRAY", fc.oneof(text, fc.uint8Array())],
  ["int32", "INT32", fc.integer()],
  ["int64", "INT64", fc.oneof(fc.maxSafeInteger(), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n))],
  ["float", "FLOAT", fc.oneof(fc.float({ noNaN: true }), fc.constantFrom(0, -0, 0.1))],
  ["double", "DOUBLE", fc.oneof(fc.double({ noNaN: true }), fc.constantFrom(0, -0))],
])("Parquet: %s keys hash as in hyparquet", (keyType, type, key) => {
  const same = (blocks, keys) => expectSameBitset(blocks * 32, keyType, type, keys);
  holds(fc.property(fc.integer({ min: 1, max: 40 }), list(key), same), 60);
});

test("Parquet: a count of blocks at which doubles lose the product", () => {
  expectSameBitset((2 ** 21 + 12_345) * 32, "string", "BYTE_ARRAY", named("k", 2000));
});
