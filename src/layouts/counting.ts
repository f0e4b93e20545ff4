// The blocked layout with four bits for each one. assembly/counting.ts says where a key's counters are.

import { COUNTING_LAYOUT, kinds } from "../kernel/kinds.js";
import type { BloomGeometry } from "../sizing/geometry.js";
import { bloomLayout } from "./bloom.js";
import type { Layout } from "./layout.js";

export const COUNTER_BITS = 4;

/** `geometry` must be blocked. */
export function countingLayout(geometry: BloomGeometry): Layout {
  const plain = bloomLayout(geometry);
  return {
    byteLength: plain.byteLength * COUNTER_BITS,
    pageBytes: plain.pageBytes * COUNTER_BITS,
    cellBytes: plain.cellBytes * COUNTER_BITS,
    cellsPerKey: plain.cellsPerKey,
    params: [COUNTING_LAYOUT, ...plain.params.slice(1)],
    module: kinds,
  };
}
