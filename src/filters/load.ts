// Loads a filter of any kind.

import { checkFileBytes } from "../arguments.js";
import { describerOf } from "../format/descriptions/index.js";
import { decodeHeader } from "../format/header.js";
import { checkLoadOptions } from "../format/load-options.js";
import { type Loaded, readBytes } from "../format/read.js";
import type { FilterKind, LoadOptions } from "../types.js";
import { BloomFilter } from "./bloom.js";

/** A filter of any kind. Checking its `kind` narrows the type. */
export type AnyFilter = BloomFilter;

/** The class of the filters whose `kind` is `Kind`. */
export type FilterOfKind<Kind extends FilterKind> = Extract<AnyFilter, { kind: Kind }>;

/** @internal */
export function restoreFilter(loaded: Loaded, _options: LoadOptions): AnyFilter {
  return BloomFilter.restore(loaded as Parameters<typeof BloomFilter.restore>[0]);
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
