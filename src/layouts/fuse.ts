// An array of fingerprints. assembly/fuse.ts says which three are a key's.

import { FUSE_LAYOUT, kinds } from "../kernel/kinds.js";
import type { FuseShape } from "../sizing/fuse.js";
import type { Layout } from "./layout.js";

export function fuseLayout({ count, fingerprintBits, segmentSlots, segments, attempt }: FuseShape): Layout {
  const slotBytes = fingerprintBits / 8;
  return {
    byteLength: Math.ceil((segments * segmentSlots * slotBytes) / 16) * 16,
    pageBytes: 4096,
    cellBytes: slotBytes,
    cellsPerKey: 3,
    params: [FUSE_LAYOUT, slotBytes, segmentSlots, segments, attempt, count],
    module: kinds,
  };
}
