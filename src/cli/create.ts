// From the flags that size a filter to an empty one.

import { BloomFilter } from "../filters/bloom.js";
import type { Metadata } from "../format/metadata.js";
import type { FilterKind, FilterOptions } from "../types.js";
import type { Writable } from "./files/load.js";

export interface FilterFlags {
  kind?: FilterKind;
  capacity?: number;
  rate?: number;
  layout?: "blocked" | "classic";
  window?: number;
  seed?: number;
  ignoreAsciiCase?: boolean;
  trim?: boolean;
  meta?: Metadata;
}

export function optionsFrom(flags: FilterFlags): FilterOptions & { errorRate?: number } {
  const { seed, ignoreAsciiCase, trim, meta, rate } = flags;
  return { seed, ignoreAsciiCase, trim, metadata: meta, errorRate: rate };
}

export function createFilter(flags: FilterFlags): Writable {
  return new BloomFilter({ ...optionsFrom(flags), capacity: flags.capacity as number, layout: flags.layout });
}
