export { FilterError, type FilterErrorCode } from "./errors.js";
export { allOf } from "./filters/all-of.js";
export { BloomFilter, type BloomFilterOptions, type BloomFilterStats } from "./filters/bloom.js";
export { type AnyFilter, type FilterOfKind, fromBytes } from "./filters/load.js";
export { type Plan, plan } from "./filters/plan.js";
export { falsePositiveRate, optimalHashes } from "./sizing/textbook.js";
export type {
  Filter,
  FilterKind,
  FilterOptions,
  FilterStats,
  IngestOptions,
  JsonValue,
  Key,
  Keys,
  LoadOptions,
  PackedKeys,
  Sizing,
  WritableFilter,
} from "./types.js";
