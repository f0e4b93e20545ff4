// The headline comparison with bloomfilter: every call, on each shape of key, at two capacities.

import { BloomFilter } from "bloomery";
import { BloomFilter as Peer } from "bloomfilter";
import { makeKeys, SHAPES, type Shape, toLines } from "./keys.js";
import { geometricMean } from "./report.js";
import { timeCases } from "./time.js";

export const CAPACITIES = { "1M": 1e6, "10M": 1e7 } as const;
export type Capacity = keyof typeof CAPACITIES;

export type Call = keyof ReturnType<typeof casesFor> | "native";
/** Nanoseconds a key for each shape, in the order of SHAPES. */
export type Timings = Record<Capacity, Partial<Record<Call, number[]>>>;

// One loop for each call, so that every call site sees one class, as in a user's program.
function peerAdd(filter: Peer, keys: string[]): Peer {
  for (let at = 0; at < keys.length; at++) filter.add(keys[at]);
  return filter;
}

function peerTest(filter: Peer, keys: string[]): number {
  let found = 0;
  for (let at = 0; at < keys.length; at++) if (filter.test(keys[at])) found++;
  return found;
}

function addEach(filter: BloomFilter, keys: string[]): number {
  let added = 0;
  for (let at = 0; at < keys.length; at++) if (filter.add(keys[at])) added++;
  return added;
}

function hasEach(filter: BloomFilter, keys: string[]): number {
  let found = 0;
  for (let at = 0; at < keys.length; at++) if (filter.has(keys[at])) found++;
  return found;
}

interface Filters {
  ours: BloomFilter;
  strict: BloomFilter;
  peer: Peer;
}

/** Each lookup follows an insert of the same keys, so all of them hit. */
function casesFor({ ours, strict, peer }: Filters, strings: string[], lines: Uint8Array) {
  const keys = strings.length;
  const before = () => ours.clear();
  return {
    peerAdd: { keys, before: () => peer.buckets.fill(0), run: () => peerAdd(peer, strings) },
    peerTest: { keys, run: () => peerTest(peer, strings) },
    addMany: { keys, before, run: () => ours.addMany(strings) },
    hasMany: { keys, run: () => ours.hasMany(strings) },
    add: { keys, before, run: () => addEach(ours, strings) },
    has: { keys, run: () => hasEach(ours, strings) },
    addLines: { keys, before, run: () => ours.addLines(lines) },
    strictLines: { keys, before: () => strict.clear(), run: () => strict.addLines(lines) },
  };
}

/** `native` times the C baseline, which takes its turn in each round. */
export function measureHeadline(
  count: number,
  rounds: number,
  native?: (shape: Shape, lines: Uint8Array, capacity: number) => number,
): Timings {
  const timings: Timings = { "1M": {}, "10M": {} };
  const inputs = SHAPES.map((shape) => {
    const strings = makeKeys(shape, count);
    return { shape, strings, lines: toLines(strings) };
  });
  for (const [name, capacity] of Object.entries(CAPACITIES) as [Capacity, number][]) {
    const filters = {
      ours: new BloomFilter({ capacity }),
      strict: new BloomFilter({ capacity, errorRate: 1e-6 }),
      peer: Peer.withTargetError(capacity, 0.01),
    };
    // Shapes take turns too, so that each call's runs are far apart, and no slow spell of the machine covers them all.
    for (let round = 0; round < rounds; round++) {
      for (const [column, { shape, strings, lines }] of inputs.entries()) {
        const times = timeCases(casesFor(filters, strings, lines), 1);
        const all = native ? { ...times, native: native(shape, lines, capacity) } : times;
        for (const [call, time] of Object.entries(all) as [Call, number][]) {
          timings[name][call] ??= [];
          timings[name][call][column] = Math.min(timings[name][call][column] ?? Infinity, time);
        }
      }
    }
  }
  return timings;
}

/** The time of one call over that of another, as a geometric mean over the shapes. */
export function timeRatio(timings: Timings[Capacity], over: Call, under: Call): number {
  return geometricMean(timings[over] ?? [NaN]) / geometricMean(timings[under] ?? [NaN]);
}

/** How many times as fast as the peer's matching call. */
export function speedup(timings: Timings[Capacity], call: Call): number {
  return timeRatio(timings, call.startsWith("has") ? "peerTest" : "peerAdd", call);
}

export const OUR_CALLS = ["addMany", "hasMany", "addLines", "add", "has"] as const;
