// Loads a filter of any kind.

import { checkFileBytes } from "../arguments.js";
import { describerOf } from "../format/descriptions/index.js";
import { decodeHeader } from "../format/header.js";
import { checkLoadOptions } from "../format/load-options.js";
import { type Loaded, readBytes } from "../format/read.js";
import type { FilterKind, LoadOptions } from "../types.js";
import { BloomFilter } from "./bloom.js";
import { CountingBloomFilter } from "./counting.js";
import { FuseFilter } from "./fuse.js";
import { ScalableBloomFilter } from "./scalable.js";
import { WindowedBloomFilter } from "./windowed.js";

/** A filter of any kind. Checking its `kind` narrows the type. */
export type AnyFilter = BloomFilter | ScalableBloomFilter | WindowedBloomFilter | CountingBloomFilter | FuseFilter;

/** The class of the filters whose `kind` is `Kind`. */
export type FilterOfKind<Kind extends FilterKind> = Extract<AnyFilter, { kind: Kind }>;

// Each class takes what its kind's describer gave.
const CLASSES: Record<FilterKind, { restore(loaded: Loaded, options: LoadOptions): AnyFilter }> = {
  bloom: BloomFilter,
  scalable: ScalableBloomFilter,
  windowed: WindowedBloomFilter,
  counting: CountingBloomFilter,
  fuse: FuseFilter,
};

/** @internal */
export function restoreFilter(loaded: Loaded, options: LoadOptions): AnyFilter {
  return CLASSES[loaded.header.kind].restore(loaded, options);
}

/** Verifies and copies what `toBytes` or `saveFile` wrote, whatever its kind. */
export function fromBytes<Kind extends FilterKind = FilterKind>(
  bytes: Uint8Array | ArrayBuffer,
  options?: LoadOptions & { kind?: Kind },
): FilterOfKind<Kind>;
export function fromBytes(bytes: Uint8Array | ArrayBuffer, options: LoadOptions = {}): AnyFilter {
  checkLoadOptions(options);
  const kind = options.kind ?? decodeHeader(checkFileBytes(bytes)).kind;
  return restoreFilter(readBytes(bytes, kind, describerOf(kind)), options);
}
