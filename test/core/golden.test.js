// Files of a released format version. They are never regenerated: every later release must open them.

import { readFileSync } from "node:fs";
import { BloomFilter, fromBytes } from "bloomery";
import { expect, test } from "vitest";
import { expectSameBytes } from "../support/expect.js";
import { countOnes, named } from "../support/keys.js";

const KEYS = [...named("key-", 500), "", "heiå", "日本", "😀", 42, Uint8Array.of(0xff, 0), "long ".repeat(40)];

test.each([
  ["blocked", { capacity: 5000 }],
  ["sections", { capacity: 1500, errorRate: 1e-8, seed: 4_000_000_000 }],
  ["classic", { capacity: 4000, layout: "classic" }],
  ["textbook", { bits: 5001, hashes: 7 }],
  ["options", { capacity: 507, ignoreAsciiCase: true, trim: true, metadata: { name: "é", at: [1, null] } }],
])("version 1, %s", (name, options) => {
  const built = new BloomFilter(options);
  built.addMany(KEYS);
  const path = new URL(`../golden/v1/plain-${name}.bloom`, import.meta.url);
  const file = readFileSync(path);
  const loaded = fromBytes(file);
  expect(countOnes(loaded.hasMany(KEYS))).toBe(KEYS.length);
  expect(countOnes(loaded.hasMany(named("stranger-", 1000)))).toBeLessThan(30);
  expect(loaded.metadata).toEqual(options.metadata ?? {});
  expectSameBytes(built.toBytes(), file);
});
