// From the flags that size a filter to an empty one.

import { BloomFilter } from "../filters/bloom.js";
import { CountingBloomFilter } from "../filters/counting.js";
import { ScalableBloomFilter } from "../filters/scalable.js";
import { WindowedBloomFilter } from "../filters/windowed.js";
import type { Metadata } from "../format/metadata.js";
import type { FilterKind, FilterOptions } from "../types.js";
import type { Writable } from "./files/load.js";
import { CommandError } from "./messages.js";

export interface FilterFlags {
  capacity?: number;
  rate?: number;
  layout?: "blocked" | "classic";
  window?: number;
  generations?: number;
  seed?: number;
  ignoreAsciiCase?: boolean;
  trim?: boolean;
  meta?: Metadata;
}

export function optionsFrom(flags: FilterFlags): FilterOptions & Pick<FilterFlags, "layout"> & { errorRate?: number } {
  const { seed, ignoreAsciiCase, trim, meta, rate, layout } = flags;
  return { seed, ignoreAsciiCase, trim, metadata: meta, errorRate: rate, layout };
}

/** Refuses a flag that the kind would ignore. */
export function checkFlagsSuit(kind: FilterKind, flags: FilterFlags): void {
  const refuse = (flag: string) => {
    throw new CommandError(`${flag} does not apply to a ${kind} filter`);
  };
  if (kind !== "bloom" && flags.layout === "classic") refuse("--layout classic");
  if (kind !== "windowed" && flags.window !== undefined) refuse("--window");
  if (kind !== "windowed" && flags.generations !== undefined) refuse("--generations");
  if (kind === "fuse" && flags.capacity !== undefined) refuse("-n");
  if (kind === "windowed" && flags.window === undefined) throw new CommandError("a windowed filter needs --window");
}

export function createFilter(kind: Writable["kind"], flags: FilterFlags): Writable {
  const options = { ...optionsFrom(flags), capacity: flags.capacity as number };
  switch (kind) {
    case "bloom":
      return new BloomFilter(options);
    case "scalable":
      return new ScalableBloomFilter({ ...optionsFrom(flags), initialCapacity: flags.capacity });
    case "counting":
      return new CountingBloomFilter(options);
    case "windowed":
      return new WindowedBloomFilter({ ...options, windowMs: flags.window as number, generations: flags.generations });
  }
}
