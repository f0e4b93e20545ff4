import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  BloomFiltersJson,
  BloomfilterJson,
  GuavaFilter,
  ParquetFilter,
  RedisBloomDump,
  SparkFilter,
} from "bloomery/interop";
import { ROOT } from "../support/programs.js";

/** By the name of their fixtures' folder. */
export const CLASSES = {
  parquet: ParquetFilter,
  guava: GuavaFilter,
  spark: SparkFilter,
  redisbloom: RedisBloomDump,
  "bloom-filters": BloomFiltersJson,
  bloomfilter: BloomfilterJson,
};

/** Each way to hash and probe: its name, its class and its options. */
export const VARIANTS = [
  ...Object.entries(CLASSES).map(([name, Class]) => [name, Class, {}]),
  ["guava MITZ_32", GuavaFilter, { strategy: "MURMUR128_MITZ_32" }],
  ["spark V2", SparkFilter, { seed: -7 }],
];

export const OWN_FIXTURES = join(ROOT, "test/interop/fixtures");
const ALL_FIXTURES = join(ROOT, "../shared/interop");

/** Filters that the real programs made: the whole set where it exists, or else the few that are kept here. */
export function readFixtures(root = existsSync(ALL_FIXTURES) ? ALL_FIXTURES : OWN_FIXTURES) {
  return Object.keys(CLASSES).flatMap((format) => {
    const folder = join(root, format);
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
    return names.map((name) => {
      const fixture = JSON.parse(readFileSync(join(folder, name), "utf8"));
      const typed = (keys) => (fixture.keyType === "int64" ? keys.map(BigInt) : keys);
      return {
        ...fixture,
        format,
        name: `${format}/${name}`,
        bytes: readFileSync(join(folder, fixture.file)),
        members: typed(fixture.members),
        probes: typed(fixture.probes),
      };
    });
  });
}

/** The file of a small filter that holds `keys`. */
export function fileWith(Class, keys, options = {}) {
  const filter = new Class({ capacity: 100, ...options });
  filter.addMany(keys);
  return filter.toBytes();
}
