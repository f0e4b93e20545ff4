import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { CLASSES, OWN_FIXTURES, readFixtures } from "./formats.js";

/** From the arguments that the real program was given to ours. */
const OPTIONS = {
  parquet: (p) => (p.ndv ? { capacity: p.ndv, errorRate: p.fpp } : { byteLength: p.numBytes }),
  guava: (p) => ({ capacity: p.expectedInsertions, errorRate: p.fpp, strategy: p.strategy }),
  spark: (p) => ({ capacity: p.expectedNumItems, errorRate: p.fpp, bits: p.numBits, version: p.version, seed: p.seed }),
  redisbloom: ({ capacity, errorRate, expansion, nonScaling }) => ({ capacity, errorRate, expansion, nonScaling }),
  "bloom-filters": ({ nbItems, errorRate, size, nbHashes, seed }) =>
    nbItems ? { capacity: nbItems, errorRate, seed } : { bits: size, hashes: nbHashes, seed },
  bloomfilter: (p) => (p.n ? { capacity: p.n, errorRate: p.error } : { bits: p.requestedBits, hashes: p.k }),
};

/** Engines' logarithms may differ from C's in the last place, and RedisBloom stores one for each sub-filter. */
function withStoredLogarithms(file, expected, links) {
  const ours = Buffer.from(file);
  for (let at = 52; at < 20 + links * 53; at += 53) {
    expect(ours.readDoubleLE(at)).toBeCloseTo(expected.readDoubleLE(at), 12);
    expected.copy(ours, at, at, at + 8);
  }
  return ours;
}

describe.each(readFixtures())("$name", ({ format, bytes, keyType, params, members, probes, answers }) => {
  const Class = CLASSES[format];

  test("answers as the real program does", () => {
    for (const filter of [Class.fromBytes(bytes), Class.fromBytes(bytes, { keyType })]) {
      expect(filter.hasMany(probes).join("")).toBe(answers);
      expect(filter.hasMany(probes.values()).join("")).toBe(answers);
      expect(probes.map((key) => Number(filter.has(key))).join("")).toBe(answers);
    }
  });

  test("is saved again unchanged", () => {
    expectSameBytes(Class.fromBytes(bytes).toBytes(), bytes);
  });

  test("is rebuilt from its members, in bulk and one by one", () => {
    const [bulk, single] = [0, 1].map(() => new Class(OPTIONS[format](params)));
    bulk.addMany(members);
    for (const key of members) single.add(key);
    expectSameBytes(single.toBytes(), bulk.toBytes());
    expectSameBytes(withStoredLogarithms(bulk.toBytes(), bytes, params.filters ?? 0), bytes);
  });

  if (params.chunks) {
    test("is cut into the chunks of BF.SCANDUMP, and read from them", () => {
      const chunks = Class.fromBytes(bytes).toChunks();
      expect(chunks.map(({ iterator, data }) => ({ iterator, length: data.length }))).toEqual(params.chunks);
      expectSameBytes(Class.fromChunks(chunks).toBytes(), bytes);
    });
  }
});

function fixed(format, options) {
  const { bits, hashes } = new CLASSES[format](options);
  return format === "parquet" ? { bytes: bits / 8 } : { m: bits, k: hashes };
}

function firstLink(options) {
  const header = Buffer.from(new CLASSES.redisbloom(options).toChunks()[0].data);
  return { m: Number(header.readBigUInt64LE(28)), k: header.readUInt32LE(60) };
}

test.each(
  Object.entries({
    "guava 31.1": (options) => fixed("guava", { ...options, sizedAs: "guava-31" }),
    "guava 33.4.8": (options) => fixed("guava", options),
    "spark 3.5.5": (options) => fixed("spark", options),
    "spark 4.1.2": (options) => fixed("spark", { ...options, version: 2 }),
    "parquet-java 1.16.0": (options) => fixed("parquet", options),
    "duckdb 2.0.0": (options) => fixed("parquet", { ...options, sizedAs: "duckdb" }),
    "redisbloom 8.8.0": firstLink,
    "redisbloom 8.8.0 nonscaling": (options) => firstLink({ ...options, nonScaling: true }),
    "bloomfilter 1.1.0": (options) => fixed("bloomfilter", options),
    "bloom-filters 3.0.4": (options) => fixed("bloom-filters", options),
  }),
)("a new filter is sized as by %s", (program, measure) => {
  const rows = JSON.parse(readFileSync(join(OWN_FIXTURES, "sizing.json"), "utf8"));
  expect(rows.map(({ n, p }) => measure({ capacity: n, errorRate: p }))).toEqual(rows.map((row) => row[program]));
});
